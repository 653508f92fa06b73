import { dialectNamed } from '@throughline/dialects'
import { applySplices } from '@throughline/json-path'
import { renamed } from '@throughline/patterns'
import type { Platform } from '@throughline/platforms'
import type { AttemptBegin, AttemptTerms, Edit, LlmBeginEx, ModelSite, Splice } from '@throughline/stream'
import type { ClientSettings } from './settings.ts'

/** A request as one client is to get it. Without `edits` it is the caller's, untouched. */
export interface EditedRequest {
  readonly path: string
  readonly query: string
  readonly held: readonly Buffer[]
  readonly length: number | undefined
  readonly edits?: readonly Edit[]
  /** The body is the decoded copy of a compressed one. */
  readonly decoded?: boolean
  /** Its value is now in the body. */
  readonly movedHeader?: string
}

const SPELLINGS: Readonly<Record<ModelSite['in'], (model: string) => string>> = {
  json: (model) => JSON.stringify(model),
  member: (model) => `"model":${JSON.stringify(model)}`,
  form: (model) => model,
  path: (model) => encodeURIComponent(model).replace(/%3A|%40/g, decodeURIComponent),
  query: encodeURIComponent,
}

/** The part of `begin` that edits depend on. */
export interface EditableRequest extends Pick<AttemptBegin, 'path' | 'query' | 'held' | 'length'> {
  readonly ex: Pick<LlmBeginEx, 'model' | 'sites'>
  readonly attempt: Pick<AttemptTerms, 'model' | 'readsUsage'>
}

export function editRequest(request: EditableRequest, { rename, includeUsage }: ClientSettings): EditedRequest {
  const { sites, model: asked } = request.ex
  const model = modelSent(request, rename)
  const modelSite = model === asked ? undefined : sites.model
  const usage = request.attempt.readsUsage && includeUsage ? sites.usage : undefined
  if (!modelSite && !sites.selector && !usage) return request

  let { path, query } = request
  const edits: Edit[] = []
  const splices: Splice[] = []
  if (modelSite) {
    const { start, end } = modelSite
    const text = SPELLINGS[modelSite.in](model as string)
    if (modelSite.in === 'path') path = path.slice(0, start) + text + path.slice(end)
    else if (modelSite.in === 'query') query = query.slice(0, start) + text + query.slice(end)
    else splices.push({ start, end, text })
    edits.push('model')
  }
  if (sites.selector) {
    splices.push(...sites.selector)
    edits.push('selector')
  }
  if (usage) {
    splices.push(usage)
    edits.push('usage')
  }
  if (splices.length === 0) return { path, query, held: request.held, length: request.length, edits }

  const held = applySplices(sites.decoded ?? request.held, splices)
  // What is still to come of the body is as long as it was.
  const length = request.length === undefined ? undefined : request.length - sizeOf(request.held) + sizeOf(held)
  return { path, query, held, length, edits, decoded: sites.decoded !== undefined }
}

/** Gives an edited request, which is whole, the path and the body that its client's platform wants. */
export function editForPlatform(
  edited: EditedRequest,
  request: AttemptBegin,
  platform: Platform,
  settings: ClientSettings,
): EditedRequest {
  const { ex, headers } = request
  const model = modelSent(request, settings.rename)
  const call = { dialect: dialectNamed(ex.dialect), endpoint: ex.endpoint, path: edited.path, model, stream: false }
  const own = platform.edit?.(call, {
    query: edited.query,
    body: edited.decoded ? edited.held : (ex.sites.decoded ?? edited.held),
    header: (name) => settings.headers.find(([set]) => set === name)?.[1] ?? headers.get(name),
  })
  if (!own) {
    const { query, held, edits, decoded } = edited
    return {
      path: platform.path(call, settings.place),
      query,
      held,
      length: edited.length ?? sizeOf(held),
      edits,
      decoded,
    }
  }
  return {
    path: platform.path({ ...call, stream: own.stream }, settings.place),
    query: own.query,
    held: own.body,
    length: sizeOf(own.body),
    edits: [...(edited.edits ?? []), 'platform'],
    decoded: ex.sites.decoded !== undefined,
    movedHeader: own.movedHeader,
  }
}

function modelSent({ ex, attempt }: EditableRequest, rename: ClientSettings['rename']): string | undefined {
  return attempt.model === undefined ? ex.model : renamed(rename, attempt.model)
}

function sizeOf(chunks: readonly Buffer[]): number {
  return chunks.reduce((size, chunk) => size + chunk.length, 0)
}
