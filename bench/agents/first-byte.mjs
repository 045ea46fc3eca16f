// Stands in for Claude Code: times the first byte of streamed answers, and reports the times as its result.
import { once } from 'node:events';
import { request } from 'node:http';

const WARM_UPS = 20;
const REQUESTS = 100;
const { ANTHROPIC_BASE_URL, ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN } = process.env;
const headers = { 'content-type': 'application/json', 'x-api-key': ANTHROPIC_AUTH_TOKEN || ANTHROPIC_API_KEY };
const messages = [{ role: 'user', content: 'word '.repeat(10_000) }];
const body = JSON.stringify({ model: 'claude-haiku-4-5', max_tokens: 100, stream: true, messages });

const times = [];
while (times.length < WARM_UPS + REQUESTS) {
  const start = performance.now();
  const outgoing = request(`${ANTHROPIC_BASE_URL}/v1/messages`, { method: 'POST', headers }).end(body);
  const [response] = await once(outgoing, 'response');
  if (response.statusCode !== 200) throw new Error(`The model answered ${response.statusCode}.`);
  response.once('data', () => times.push(Number((performance.now() - start).toFixed(2))));
  await once(response, 'end');
}
const result = JSON.stringify(times.slice(WARM_UPS));
console.log(JSON.stringify({ type: 'result', subtype: 'success', is_error: false, result }));
