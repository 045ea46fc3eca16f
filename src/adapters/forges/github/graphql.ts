import { PullwrightError } from '../../../contract/index.js';
import type { Api } from '../rest/api.js';
import { rateLimited, waitAskedBy } from '../rest/failures.js';

interface Result<Data> {
  data?: Data;
  errors?: { type?: string; message: string }[];
}

/** GraphQL reports its failures, a rate limit among them, with status 200. */
export async function graphql<Data>(api: Api, query: string, variables: object): Promise<Data> {
  const { baseUrl, wording } = api.options;
  const answer = await api.exchange('POST /graphql', { baseUrl: baseUrl.replace(/\/v3$/, ''), query, variables });
  const { data, errors: [error] = [] } = answer.data as Result<Data>;
  if (data && !error) return data;
  const said = `GitHub refused a query (${error?.message ?? 'no data'})`;
  if (error?.type?.startsWith('RATE_LIMIT')) throw rateLimited(wording, waitAskedBy(answer.headers));
  if (error?.type === 'FORBIDDEN' || error?.type === 'INSUFFICIENT_SCOPES') {
    throw new PullwrightError('forge_unauthorized', `${said}; give ${wording.credentials} ${wording.permissions}.`);
  }
  if (!error?.type) throw new PullwrightError('forge_unavailable', `${said}; try again later.`);
  throw new PullwrightError(error.type === 'NOT_FOUND' ? 'forge_not_found' : 'forge_rejected', `${said}.`);
}
