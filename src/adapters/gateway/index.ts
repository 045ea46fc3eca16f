export { allowlistEntryProblem, compileAllowlist, entryFor } from './allowlist.js';
export { createGateway } from './gateway.js';
export { PROXY_PORT } from './host/tool-settings.js';
export { saysOutOfCredit } from './models/failure.js';
export { type Priced, priceOf } from './prices/price-of.js';
export type {
  Admission,
  EndpointAccess,
  Endpoints,
  Gateway,
  GatewaySpec,
  ModelActivity,
  ModelCall,
  ModelEndpoint,
  ModelMeter,
  ModelProtocol,
  ModelUpstream,
  NetworkPolicy,
} from './types.js';
