import { type RequestField, under, type Within } from './field-table.ts'

/** What OpenRouter adds to each format that it serves. `tools` are the format's tool definitions. */
export function openRouterFields(tools: readonly string[]): RequestField[] {
  // In any other tool, `parameters` is the caller's own schema.
  const within: Within = {
    objects: tools,
    members: ['parameters.max_completion_tokens', 'type'],
    applies: ([, type]) => type?.opening().startsWith('openrouter:') === true,
  }
  const parameters = under(tools, 'parameters')
  return [
    { role: 'fallbackModel', paths: ['$.models[*]'] },
    { role: 'toolModel', paths: ['$.plugins[*].model', '$.plugins[*].analysis_models[*]'] },
    { role: 'toolModel', paths: under(parameters, 'model', 'analysis_models[*]'), within },
    { role: 'providerChoice', paths: ['$.preset', '$.plugins[*].preset'] },
    { role: 'state', store: '/v1/files', paths: under(parameters, 'environment.file_ids[*]'), within },
    {
      role: 'state',
      store: '/v1/containers',
      kind: 'container',
      paths: under(parameters, 'environment.container_id'),
      within,
    },
  ]
}
