import type { TokenCounts } from '../../../contract/index.js';
import type { ModelCall } from '../types.js';
import type { Failure } from './failure.js';

/** What an answer says of its own price, beside its counts. */
export type Served = Pick<ModelCall, 'servedModel' | 'serviceTier' | 'speed' | 'region'>;

/** What one event of a stream, or one whole answer, says. */
export interface Reading {
  text?: string;
  /** Generated, and so paid for, but not text: reasoning and tool arguments. */
  otherOutput?: string;
  /** Running totals. */
  tokens?: TokenCounts;
  /** Its input count corrects the earlier ones, even downwards. */
  replacesInput?: boolean;
  /** `tokens` counts all output so far. */
  outputCounted?: boolean;
  toolRequested?: boolean;
  /** The model has stopped by itself. Some servers then end a chat stream without `[DONE]`. */
  stopped?: boolean;
  /** The provider's reason for ending the answer before the model had. */
  cutShort?: string;
  /** The model has begun to reason or write, which may show as no text at all. */
  outputBegan?: boolean;
  served?: Served;
  /** A finished item of the answer, which may be a call of one of the provider's own tools. */
  itemType?: string;
  /** All of its items. Some servers leave them out of a stream's last event. */
  itemTypes?: string[];
  failure?: Failure;
  /** The last event, after which the client goes on. */
  last?: boolean;
}
