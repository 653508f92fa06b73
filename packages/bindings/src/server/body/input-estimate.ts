import { ChunkCursor } from '@throughline/json-path'

/** On the high side for prose and about right for code, since a reservation should cover the bill. */
const BYTES_PER_TOKEN = 3
/** An image's price has little to do with its size. Other media cost at least this too. */
const TOKENS_PER_IMAGE = 2000
/** For a form, whose file is media and whose text is short. */
export const FORM_INPUT_TOKENS = TOKENS_PER_IMAGE
/** Of base64: a page of about 100 KB takes 2,500 tokens, and a second of audio or video a token for every 700 bytes. */
const DOCUMENT_BYTES_PER_TOKEN = 50
const RECORDING_BYTES_PER_TOKEN = 700

const LOOK_BEHIND = 48
const SAMPLE_BYTES = 160
const SAMPLES = 8
const DATA_URL = /^data:[\w.+-]+\\?\/[\w.+;=-]+;base64,/
/** Encoders may write `/` as `\/` and `+` as `\u002B`, and break lines with `\n`. */
const BASE64 = /^[\w+/=\\-]+$/
const IMAGE = /^(?:\x89PNG|\xff\xd8|GIF8|RIFF....WEBP|....ftyp(?:hei|avi|mif))/s

/** Tokens in a JSON body, from its size. `longStrings` are in order, and those beyond `held` count as text. */
export function estimateInputTokens(
  bytes: number,
  longStrings: readonly (readonly [start: number, end: number])[],
  held: readonly Buffer[],
  inlineMedia: RegExp,
): number {
  const body = new ChunkCursor(held)
  let textBytes = bytes
  let mediaTokens = 0
  for (const [start, end] of longStrings) {
    if (!isMediaField(body, start, inlineMedia)) continue
    const opening = body.text(start + 1, start + SAMPLE_BYTES).replace(DATA_URL, '')
    let isBase64 = BASE64.test(opening)
    for (let sample = 1; isBase64 && sample <= SAMPLES; sample++) {
      const sampleEnd = start + Math.floor(((end - 1 - start) * sample) / SAMPLES)
      isBase64 = BASE64.test(body.text(sampleEnd - SAMPLE_BYTES, sampleEnd))
    }
    if (!isBase64) continue
    textBytes -= end - start
    mediaTokens += tokensOfMedia(opening, end - start)
  }
  return Math.ceil(textBytes / BYTES_PER_TOKEN + mediaTokens)
}

/** Whether the string at `start` is the value of a field that holds an image, audio or a file. */
export function isMediaField(body: ChunkCursor, start: number, inlineMedia: RegExp): boolean {
  return inlineMedia.test(body.text(Math.max(0, start - LOOK_BEHIND), start))
}

function tokensOfMedia(opening: string, bytes: number): number {
  const magic = Buffer.from(opening.replaceAll('\\/', '/'), 'base64').toString('latin1')
  if (IMAGE.test(magic)) return TOKENS_PER_IMAGE
  const bytesPerToken = magic.startsWith('%PDF') ? DOCUMENT_BYTES_PER_TOKEN : RECORDING_BYTES_PER_TOKEN
  return Math.max(TOKENS_PER_IMAGE, bytes / bytesPerToken)
}
