import http from 'node:http'
import { scenarios } from '@throughline/spec'
import { expect, test, vi } from 'vitest'
import { verify } from '../packages/gateway/src/commands/verify.ts'
import { printedBy } from './support/cli.ts'
import { nginxBefore } from './support/default-nginx.ts'
import { clientOf, testGateway, testProvider } from './support/gateway.ts'
import { freePort, replying } from './support/provider.ts'

vi.setConfig({ testTimeout: 120_000 })

const run = (options) => printedBy(() => verify(options))

async function differencesOf(options) {
  const { exitCode, output } = await run({ ...options, json: true })
  const { identical, results } = JSON.parse(output)
  expect(results).toHaveLength(scenarios.length)
  const differing = results.filter(({ difference }) => difference)
  expect([identical, exitCode]).toEqual(differing.length > 0 ? [false, 1] : [true, undefined])
  return Object.fromEntries(
    differing.map(({ dialect, scenario, difference }) => [`${dialect}: ${scenario}`, difference]),
  )
}

/** A buffering proxy that is faithful but for the faults it is given. Bodies are latin1 text. */
async function proxyWith(faults) {
  const same = (value) => value
  const { target = same, headers = same, requestBody = same, replyBody = same, hidesCuts = false } = faults
  const providerPort = await freePort()
  const unframed = (lines) => lines.filter((_, i) => !/^(content-length|transfer-encoding)$/i.test(lines[i - (i % 2)]))
  const proxy = await testProvider((request, response) => {
    const { method, url, rawHeaders } = request
    const options = { host: '127.0.0.1', port: providerPort, method, path: target(url) }
    const upstream = http.request({ ...options, headers: headers(unframed(rawHeaders)) }, (reply) => {
      let text = ''
      reply.setEncoding('latin1').on('data', (piece) => {
        text += piece
      })
      reply.on('close', () => {
        const framing = reply.complete || hidesCuts ? 'streamed' : 'cut'
        const writes = [Buffer.from(replyBody(text), 'latin1')]
        replying({ status: reply.statusCode, headers: unframed(reply.rawHeaders), writes, framing })(request, response)
      })
    })
    upstream.end(Buffer.from(requestBody(request.body.toString('latin1')), 'latin1'))
  })
  return { through: proxy.url, providerPort }
}

test('passes on our own bindings, and prints a row for each scenario', async () => {
  const { exitCode, output } = await run({})
  expect(output).not.toContain('DIFFERS')
  expect(output.match(/ identical$/gm)).toHaveLength(scenarios.length)
  expect(exitCode).toBeUndefined()
})

test('passes through a gateway that brings its own key and meters', async () => {
  const providerPort = await freePort()
  const main = clientOf({ url: `http://127.0.0.1:${providerPort}` }, { key: 'sk-own', include_usage: false })
  const gateway = await testGateway({ routes: [{ exit: 'main' }], clients: { main }, metering: true })
  expect(await differencesOf({ through: gateway.url, providerPort })).toEqual({})
})

test('passes through a well-configured nginx, which adds and reorders headers', async (context) => {
  const providerPort = await freePort()
  const directives = 'proxy_http_version 1.1; proxy_set_header X-Real-IP $remote_addr; add_header Set-Cookie lb=1;'
  const through = await nginxBefore(`http://127.0.0.1:${providerPort}`, context, directives)
  expect(await differencesOf({ through, providerPort })).toEqual({})
})

test('fails a proxy that re-serialises JSON, and shows the first differing byte', async () => {
  const requestBody = (text) => (/^\s*\{/.test(text) ? JSON.stringify(JSON.parse(text)) : text)
  const { exitCode, output } = await run(await proxyWith({ requestBody }))
  expect(exitCode).toBe(1)
  expect(output).toMatch(/ollama +JSON that no parser gives back +1 +DIFFERS: request body at byte 7 \(as written\)\n/)
  expect(output).toMatch(/expected +\{"seed" : 9223372036854775807.*\n +actual +\{"seed":9223372036854776000/)
  expect(output).toContain(`5 of ${scenarios.length} scenarios differ`)
})

test('fails a proxy that drops an SSE comment', async () => {
  const proxy = await proxyWith({ replyBody: (text) => text.replace(/^: between.*\r\n/m, '') })
  expect(await differencesOf(proxy)).toEqual({
    'openai: SSE comments, ids and mixed line ends': expect.objectContaining({
      part: 'reply body',
      expected: expect.stringContaining(': between the lines'),
    }),
  })
})

test('fails a proxy that ends a cut stream cleanly', async () => {
  const differences = await differencesOf(await proxyWith({ hidesCuts: true }))
  const cut = scenarios.filter(({ provider }) => provider.framing === 'cut')
  expect(Object.keys(differences)).toEqual(cut.map(({ dialect, name }) => `${dialect}: ${name}`))
  for (const difference of Object.values(differences)) {
    expect(difference).toMatchObject({ part: 'reply ending', expected: 'a broken connection', actual: 'a clean end' })
  }
})

test('fails a proxy that decodes a query or swaps repeated headers', async () => {
  const target = (url) => url.replace('%2f', '/')
  const headers = (lines) => {
    const at = lines.indexOf('anthropic-beta')
    return at < 0 ? lines : [...lines.toSpliced(at, 2), ...lines.slice(at, at + 2)]
  }
  expect(await differencesOf(await proxyWith({ target, headers }))).toEqual({
    'openai: GET with a raw query': expect.objectContaining({ part: 'path and query', byte: 39 }),
    'anthropic: repeated headers and a raw query': expect.objectContaining({ part: 'request headers' }),
  })
})

test('says where to point a gateway when nothing reaches the mock provider', async () => {
  const elsewhere = await testProvider((_, response) => response.writeHead(401).end('who are you?\x1b[2J'))
  const providerPort = await freePort()
  const error = await verify({ through: elsewhere.url, providerPort }).catch((thrown) => thrown)
  expect(error.message).toContain('status 401, who are you?\\x1b[2J')
  expect(error.message).toContain(`http://127.0.0.1:${providerPort} as its upstream`)

  const nowhere = `http://127.0.0.1:${await freePort()}`
  await expect(verify({ through: nowhere, providerPort })).rejects.toThrow(/no reply \(.*ECONNREFUSED/)
})

test('names the option at fault for a taken port or a bad URL', async () => {
  const { port, url } = await testProvider()
  await expect(verify({ through: url, providerPort: port })).rejects.toThrow(/EADDRINUSE.*--provider-port/)
  await expect(verify({ through: 'localhost:8080' })).rejects.toThrow(/--through takes a URL/)
})
