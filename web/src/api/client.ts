import type { Client, OperationName } from '../contract';
import { createClient, hasCode, operationNames, operations } from '../contract';

const plain = createClient({ url: location.origin });

/** The second click of a double click may come after the answer to the first. */
const REPEAT_MS = 700;
const justAnswered = new Map<string, string>();

/** A request keeps its key until it has an answer, through a reload too, so sending it again starts nothing twice. */
async function callOnce(name: OperationName, input: object) {
  const request = `${name} ${JSON.stringify(input)}`;
  // `randomUUID` is missing on plain HTTP.
  const key =
    sessionStorage.getItem(request) ??
    justAnswered.get(request) ??
    crypto.getRandomValues(new Uint32Array(4)).join('-');
  sessionStorage.setItem(request, key);
  try {
    const answer = await plain[name]({ ...input, idempotencyKey: key } as never);
    sessionStorage.removeItem(request);
    justAnswered.set(request, key);
    setTimeout(() => justAnswered.delete(request), REPEAT_MS);
    return answer;
  } catch (error) {
    if (!hasCode(error, 'service_unreachable', 'internal', 'database_unavailable')) sessionStorage.removeItem(request);
    throw error;
  }
}

const startsWork = (name: OperationName) => 'idempotencyKey' in operations[name].input.shape;

export const api: Client = {
  ...plain,
  ...Object.fromEntries(
    operationNames.filter(startsWork).map((name) => [name, (input: object) => callOnce(name, input)]),
  ),
};
