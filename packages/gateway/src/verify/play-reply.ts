import type { ServerResponse } from 'node:http'
import type { ProviderScript } from '@throughline/spec'

/** Writes a provider's script to a caller, awaiting `pause` after each piece so that each is sent separately. */
export async function playReply(
  response: ServerResponse,
  { status, headers, writes, framing }: ProviderScript,
  pause?: () => Promise<unknown>,
): Promise<void> {
  const length = writes.reduce((sum, piece) => sum + piece.length, 0)
  response.writeHead(status, framing === 'sized' ? [...headers, 'Content-Length', `${length}`] : [...headers])
  for (const piece of writes) {
    if (response.destroyed) return
    response.write(piece)
    await pause?.()
  }
  // Destroying at once would lose what was written in this tick.
  if (framing === 'cut') response.write(Buffer.alloc(0), () => response.destroy())
  else response.end()
}
