import { expect } from 'vitest'
import type { Reply } from './caller.ts'

export const CHAT = '/v1/chat/completions'
export const MESSAGES = [{ role: 'user', content: 'Hello' }]
export const ASK = { model: 'gpt-5', messages: MESSAGES }

/** A chat body of exactly `size` bytes, with `model` last unless `modelFirst`. */
export function bodyOfSize(size: number, modelFirst = false): Buffer {
  const open = `{${modelFirst ? '"model":"gpt-5",' : ''}"messages":[{"role":"user","content":"`
  const close = `"}]${modelFirst ? '' : ',"model":"gpt-5"'}}`
  return Buffer.concat([Buffer.from(open), Buffer.alloc(size - open.length - close.length, 'x'), Buffer.from(close)])
}

export function piecesOf(bytes: Buffer, size: number): Buffer[] {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size))
}

export const FORM_TYPE = { 'content-type': 'multipart/form-data; boundary=b0undary' }

/** A multipart body. A Buffer is a file. */
export function formOf(...fields: [name: string, value: string | Buffer][]): Buffer {
  const pieces = fields.flatMap(([name, value]) => {
    const file = Buffer.isBuffer(value) ? '; filename="a.wav"\r\nContent-Type: audio/wav' : ''
    return [`--b0undary\r\nContent-Disposition: form-data; name="${name}"${file}\r\n\r\n`, value, '\r\n']
  })
  return Buffer.concat([...pieces, '--b0undary--\r\n'].map((piece) => Buffer.from(piece)))
}

/** Asserts one of the gateway's own errors, and gives its message. */
export function expectRefusal(reply: Reply, status: number, code: string): string {
  expect([reply.status, reply.headers['x-throughline-error']], reply.text || `${reply.error}`).toEqual([status, code])
  const { error } = reply.json
  return typeof error === 'string' ? error : error.message
}
