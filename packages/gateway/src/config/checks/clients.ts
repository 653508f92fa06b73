import { dialects } from '@throughline/dialects'
import { isGlob, starsIn } from '@throughline/patterns'
import type { ClientEntry } from '../config.ts'
import type { Fault } from '../faults.ts'
import { cloudFaults } from './clouds.ts'
import type { Draft } from './draft.ts'

/** Where an API's own path may start. A bare `/embeddings` or `/models` is often only where a server is mounted. */
const API_STARTS = /(?=\/(?:v\d\w*\/|api\/|chat\/completions$))/g
const VERSION = /^\/v\d\w*/

export function* checkClients({ clients }: Draft): Generator<Fault> {
  for (const [name, client] of clients ?? []) {
    if (!client) continue
    const path = ['clients', name]
    for (const [setting, message] of cloudFaults(client)) yield { path: [...path, ...setting.split('.')], message }
    for (const [setting, message] of fleetFaults(client)) yield { path: [...path, setting], message }
    const endpoint = client.url && !client.platform && endpointAtEndOf(client.url)
    if (endpoint) {
      const message = `ends in ${endpoint}, which each request adds itself: take that off, to leave the base URL`
      yield { path: [...path, 'url'], message }
    }
    for (const header of [...client.headers.keys()].filter(isGlob)) {
      yield { path: [...path, 'headers', header], message: 'has a *, which is a wildcard only in drop_headers' }
    }
    for (const [from, to] of client.rename) {
      if (starsIn(to) <= starsIn(from)) continue
      yield { path: [...path, 'rename', from], message: 'has a * with nothing to carry over: put one in its name too' }
    }
  }
}

function* fleetFaults({ discover, expand_dns, key, platform, proxy }: ClientEntry): Generator<[string, string]> {
  if (discover && key === 'caller') yield ['discover', 'needs a key to poll with, and this client has `key: caller`']
  if (discover && platform) yield ['discover', 'does not apply to a platform, whose list of models is not polled']
  if (expand_dns && proxy !== undefined && proxy !== 'none') {
    yield ['expand_dns', 'connects to each address itself, so it cannot have a `proxy`']
  }
}

/** Providers' pages give a whole request's URL as often as they give the base. */
function endpointAtEndOf(url: string): string | undefined {
  const path = new URL(url).pathname.replace(/\/+$/, '')
  return [...path.matchAll(API_STARTS)]
    .map(({ index }) => path.slice(index))
    .find((tail) => isEndpoint(tail.replace(VERSION, '/v1')))
    ?.replace(VERSION, '')
}

function isEndpoint(path: string): boolean {
  return [...dialects.values()].some(
    (dialect) =>
      dialect.locate('POST', path)?.endpoint.kind === 'inference' ||
      dialect.locate('GET', path)?.endpoint.kind === 'model-list',
  )
}
