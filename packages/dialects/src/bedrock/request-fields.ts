import { messages } from '../anthropic/request-fields.ts'
import { type RequestField, under } from '../field-table.ts'
import { chatMedia } from '../openai/request-fields.ts'

/** A guardrail has a fee of its own, and its trace shows its rules. */
export const GUARDRAILS = '/guardrail'

/** Claude's own fields. On Bedrock the path says whether to stream. */
const CLAUDE = messages.filter(({ role }) => role !== 'stream')

const BLOCKS = ['$.messages[*].content[*]', '$.messages[*].content[*].toolResult.content[*]']
const MEDIA = under(BLOCKS, 'image', 'document', 'video', 'audio')
/** Such a tool has a fee that no reply counts, so the cost is an estimate. */
const SYSTEM_TOOL = '$.toolConfig.tools[*].systemTool.name'

/** Bedrock reads such an object with the client's own permissions. */
function inS3(paths: readonly string[]): RequestField {
  return { role: 'state', store: '/s3', paths: under(paths, 's3Location.uri') }
}

/** The body is in the format of the model's maker. */
export const invoke: RequestField[] = [
  ...CLAUDE,
  ...chatMedia,
  { role: 'choices', paths: ['$.n', '$.num_generations'] },
  { role: 'priceContext', paths: [SYSTEM_TOOL] },
  {
    role: 'outputCap',
    paths: [
      '$.max_completion_tokens',
      '$.max_gen_len',
      ...under(['$.inferenceConfig'], 'maxTokens', 'max_new_tokens'),
      '$.textGenerationConfig.maxTokenCount',
    ],
  },
  inS3([
    ...under([...MEDIA, ...under(['$.singleEmbeddingParams'], 'text', 'image', 'video', 'audio')], 'source'),
    ...under(['$', '$.image', '$.text_image'], 'mediaSource'),
    '$.multi_input.mediaSources[*]',
  ]),
]

/** The same fields, in the object at `root`. */
function movedTo(root: string, fields: readonly RequestField[]): RequestField[] {
  const moved = (paths: readonly string[]): string[] => paths.map((path) => root + path.slice('$'.length))
  return fields.map((field) => {
    const within = field.within && { ...field.within, objects: moved(field.within.objects) }
    return { ...field, paths: moved(field.paths), ...(within && { within }) }
  })
}

const conversation: RequestField[] = [
  inS3(under(MEDIA, 'source')),
  // Bedrock merges these into the body that it makes for the model.
  ...movedTo('$.additionalModelRequestFields', CLAUDE),
]

export const converse: RequestField[] = [
  { role: 'outputCap', paths: ['$.inferenceConfig.maxTokens'] },
  { role: 'priceContext', paths: ['$.serviceTier.type', '$.performanceConfig.latency', SYSTEM_TOOL] },
  { role: 'state', store: GUARDRAILS, paths: ['$.guardrailConfig.guardrailIdentifier'] },
  { role: 'state', store: '/v1/organization/projects', paths: ['$.projectIdentifier'] },
  ...conversation,
]

/** Its other form, `input.invokeModel`, is in base64 and is not read. */
export const tokenCount = movedTo('$.input.converse', conversation)
