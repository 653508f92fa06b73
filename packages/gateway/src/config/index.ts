export type {
  AlertsConfig,
  ClientConfig,
  Config,
  LimitsConfig,
  ModelConfig,
  ProjectConfig,
  RouteConfig,
  ServerConfig,
  TenantConfig,
} from './config.ts'
export { ConfigError } from './error.ts'
export { digestOf } from './key-digest.ts'
export { loadConfig } from './load.ts'
export { parseConfig } from './parse.ts'
export type { ConfigInput } from './schema/file.ts'
export type { StoreConfig } from './schema/store.ts'
export { type Address, formatAddress } from './schema/values.ts'
