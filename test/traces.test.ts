import { afterEach, expect, test, vi } from 'vitest'
import { post } from './support/caller.ts'
import { folderWith, serveCli } from './support/cli.ts'
import { failing } from './support/exits.ts'
import { clientOf, testGateway, testProvider, testRelay } from './support/gateway.ts'
import { answering } from './support/provider.ts'
import { CHAT } from './support/requests.ts'

const TRACE = '0af7651916cd43dd8448eb211c80319c'
const PARENT = 'b7ad6b7169203331'

afterEach(() => vi.unstubAllEnvs())

/** An OTLP endpoint, and the variables that point at it. */
async function collector(env = {}, status = 200) {
  const endpoint = await testProvider((_, response) => response.writeHead(status).end())
  const all = { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint.url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json', ...env }
  for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value)
  return endpoint
}

const attributesOf = ({ attributes }) => Object.fromEntries(attributes.map((a) => [a.key, Object.values(a.value)[0]]))
const spansAt = ({ requests }) => requests.flatMap(({ json }) => json.resourceSpans[0].scopeSpans[0].spans)

async function relayOne(headers = {}) {
  const { gateway } = await testRelay()
  expect((await post(gateway.url + CHAT, { model: 'm' }, headers)).status).toBe(200)
  await gateway.close()
  return gateway
}

test("a request is a span under the caller's, with its decision, and each attempt is a span under that", async () => {
  const endpoint = await collector({
    OTEL_SERVICE_NAME: 'edge',
    OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=test',
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=platform',
  })
  const broken = await testProvider(failing(503))
  const spare = await testProvider(answering({ tokens: { input: 10, cachedInput: 90, output: 7 } }))
  const gateway = await testGateway({
    metering: true,
    routes: [{ exit: ['broken', 'spare'] }],
    clients: {
      broken: clientOf(broken, { key: 'sk-provider' }),
      spare: clientOf(spare, { key: 'sk-provider', provider: 'azure' }),
    },
  })
  const traceparent = `00-${TRACE}-${PARENT}-01`
  const sentAt = Date.now()
  await post(`${gateway.url}${CHAT}?key=sk-query`, { model: 'm', messages: 'a private prompt' }, { traceparent })
  await gateway.close()

  expect(spare.last.headers.traceparent).toBe(traceparent)
  expect([endpoint.last.url, endpoint.last.headers['x-team']]).toEqual(['/v1/traces', 'platform'])
  expect(attributesOf(endpoint.last.json.resourceSpans[0].resource)).toMatchObject({
    'service.name': 'edge',
    'deployment.environment.name': 'test',
  })
  expect(endpoint.last.text).not.toMatch(/sk-provider|sk-query|private prompt/)
  expect(endpoint.last.text).toContain('azure.ai.openai')

  const spans = spansAt(endpoint)
  expect(spans).toHaveLength(3)
  const [failed, served, request] = spans
  expect(request).toMatchObject({ name: 'POST chat', traceId: TRACE, parentSpanId: PARENT })
  expect(JSON.parse(attributesOf(request)['throughline.decision'])).toMatchObject({ mode: 'pinned', failovers: 1 })
  const child = { name: 'chat m', traceId: TRACE, parentSpanId: request.spanId }
  expect([failed, served]).toMatchObject([
    { ...child, status: { code: 2 } },
    { ...child, status: { code: 0 } },
  ])
  expect(attributesOf(failed)).toMatchObject({ 'throughline.exit': 'broken', 'error.type': '503' })
  expect(attributesOf(served)).toMatchObject({ 'gen_ai.usage.input_tokens': 100, 'gen_ai.usage.output_tokens': 7 })

  const starts = [request, failed, served].map((span) => Number(span.startTimeUnixNano) / 1e6)
  const instants = [sentAt - 2, ...starts, Number(request.endTimeUnixNano) / 1e6, Date.now() + 2]
  expect(instants).toEqual(instants.toSorted((a, b) => a - b))
})

test('a malformed traceparent starts a new trace, and an unsampled one is respected', async () => {
  const endpoint = await collector()
  await relayOne({ traceparent: `00-${TRACE}-${PARENT}-00` })
  expect(endpoint.requests).toEqual([])
  await relayOne({ traceparent: 'nonsense' })
  expect(spansAt(endpoint).at(-1).parentSpanId).toBeUndefined()
})

test.each([{ OTEL_SDK_DISABLED: 'true' }, { OTEL_TRACES_EXPORTER: 'none' }, { OTEL_TRACES_SAMPLER: 'always_off' }])(
  'nothing is sent with %j',
  async (env) => {
    const endpoint = await collector(env)
    await relayOne()
    expect(endpoint.requests).toEqual([])
  },
)

test.each([
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, 200, /traces are off.*grpc/],
  [{}, 401, /traces cannot be exported/],
])('with %j and a collector that answers %d, requests are served and the log says why', async (env, status, why) => {
  await collector(env, status)
  expect((await relayOne()).logs).toContainEqual(expect.objectContaining({ msg: expect.stringMatching(why) }))
})

test('the command sends protobuf by default and flushes at SIGTERM, and loads nothing when traces are off', async () => {
  const endpoint = await collector()
  const config = { routes: [{ exit: 'main' }], clients: { main: clientOf(await testProvider()) } }
  const cwd = folderWith({
    'throughline.yaml': config,
    'loaded.cjs': "process.on('exit', () => console.error(Object.keys(require.cache).join()))",
  })
  async function modulesLoadedWith(env) {
    const cli = await serveCli([], { cwd, env: { NODE_OPTIONS: '--require ./loaded.cjs', ...env } })
    await post(cli.url + CHAT, { model: 'traced-model' })
    return (await cli.stop()).stderr
  }

  expect(await modulesLoadedWith({})).not.toMatch(/opentelemetry|prom-client/)
  expect(await modulesLoadedWith({ OTEL_EXPORTER_OTLP_ENDPOINT: endpoint.url })).toMatch(/opentelemetry/)
  expect(endpoint.last.headers['content-type']).toBe('application/x-protobuf')
  expect(endpoint.last.text).toContain('chat traced-model')
})
