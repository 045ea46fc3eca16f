import { PullwrightError } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import { createHttpClient } from '../../../platform/http/index.js';
import { addressVariable, forgeVariables, tokenVariable } from '../../forges/index.js';
import type { Tracker, TrackerAdapter, TrackerContext } from '../types.js';
import { LinearApi } from './api.js';
import { checkAllowed } from './people.js';
import { findScope } from './scope.js';
import { linearTracker } from './tracker.js';
import { readDelivery } from './webhook.js';

const DEFAULT_URL = 'https://api.linear.app/graphql';

export const linearVariables = {
  LINEAR_API_KEY: tokenVariable('A Linear API key with the Read and Write permissions.'),
  LINEAR_API_URL: addressVariable("The address of Linear's GraphQL API.", DEFAULT_URL),
  LINEAR_WEBHOOK_SECRET: variable.secret(
    "The signing secret of Linear's webhook to `POST /webhook`. Without it, `GH_WEBHOOK_SECRET` is used.",
  ),
};

export function createLinear({ environment }: TrackerContext): TrackerAdapter {
  const {
    LINEAR_API_KEY: key,
    LINEAR_API_URL = DEFAULT_URL,
    LINEAR_WEBHOOK_SECRET,
  } = environment.read(linearVariables);
  const { FORGE_REQUEST_TIMEOUT_MS } = forgeVariables;
  const timeoutMs = environment.read({ FORGE_REQUEST_TIMEOUT_MS }).FORGE_REQUEST_TIMEOUT_MS;
  const url = new URL(LINEAR_API_URL).pathname === '/' ? new URL('/graphql', LINEAR_API_URL).href : LINEAR_API_URL;
  const api = new LinearApi({ url, key, timeoutMs, http: createHttpClient(environment) });
  const opened = new Map<string, Tracker>();

  return {
    open(address) {
      const id = JSON.stringify([address.project, address.allowed]);
      const tracker = opened.get(id) ?? linearTracker(api, address);
      opened.set(id, tracker);
      return tracker;
    },
    resolve: async (address) => ({
      ...address,
      project: (await findScope(api, address.project)).name,
      allowed: await checkAllowed(api, address.allowed),
    }),
    webhooks: {
      hasOwnSecret: Boolean(LINEAR_WEBHOOK_SECRET),
      recognises: (headers) => headers.has('linear-signature') || headers.has('linear-delivery'),
      read(headers, body, sharedSecret) {
        const secret = LINEAR_WEBHOOK_SECRET ?? sharedSecret;
        if (secret) return readDelivery(secret, headers, body);
        throw new PullwrightError('not_found', "Linear's webhooks are off; set LINEAR_WEBHOOK_SECRET to turn them on.");
      },
    },
  };
}
