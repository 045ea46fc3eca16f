import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startApi } from '../../support/api.js';
import { WAIT } from '../../support/http.js';
import { tempDir } from '../../support/temp.js';

const CODE = 'the-code-from-the-provider';

/** The real CLI would call its provider. This one has the same dialogue, and needs a terminal. */
const CLI = `#!/bin/sh
[ -t 0 ] && [ "$*" = "auth login" ] || exit 1
printf 'Visit \\033[1mhttps://provider.test/authorize?state=1\\033[0m\\nPaste the code: '
read code
[ "$code" = ${CODE} ] || exit 1
echo '{"claudeAiOauth":{"accessToken":"the-new-access-token-0123"}}' > "$CLAUDE_CONFIG_DIR/.credentials.json"
`;

test("an agent's login is relayed between processes, to the member who started it", async () => {
  const bin = join(tempDir(), 'bin');
  mkdirSync(bin);
  writeFileSync(join(bin, 'claude'), CLI, { mode: 0o755 });
  const api = await startApi({ PATH: `${bin}:/usr/bin:/bin` });
  const other = await startApi({}, { beside: api.dir });
  onTestFinished(async () => {
    await other.stop();
    await api.stop();
  });
  const { id: agentId } = await api.owner.addAgent({ alias: 'work', type: 'claude' });
  const problem = async () =>
    (await api.owner.listAgentChoices({})).agents.find(({ alias }) => alias === 'work')?.problem;
  expect(await problem()).toContain('neither a key nor a login');

  const until = (sessionId: string, expected: object) =>
    vi.waitFor(async () => {
      const session = await other.owner.getAgentLogin({ agentId, sessionId });
      expect(session).toMatchObject(expected);
      return session;
    }, WAIT);
  async function start() {
    const { id } = await api.owner.startAgentLogin({ agentId });
    await until(id, { state: 'running', urls: ['https://provider.test/authorize?state=1'] });
    return { agentId, sessionId: id };
  }

  const cancelled = await start();
  expect((await other.owner.startAgentLogin({ agentId: 'work' })).id).toBe(cancelled.sessionId);
  const { client: colleague } = await api.invite({ role: 'administrator' });
  await expect(colleague.startAgentLogin({ agentId })).rejects.toMatchObject({ code: 'conflict' });
  await expect(colleague.getAgentLogin(cancelled)).rejects.toMatchObject({ code: 'not_found' });
  expect(await other.owner.cancelAgentLogin(cancelled)).toMatchObject({ state: 'failed' });

  const mistyped = await start();
  await other.owner.sendAgentLoginInput({ ...mistyped, text: 'wrong' });
  await until(mistyped.sessionId, { state: 'failed', error: expect.stringContaining('saved no new login') });

  const session = await start();
  await other.owner.sendAgentLoginInput({ ...session, text: ` ${CODE}\n` });
  const { output } = await until(session.sessionId, { state: 'succeeded' });
  expect(output + JSON.stringify(await api.owner.listAuditEvents({}))).not.toContain(CODE);
  expect(await problem()).toBeNull();
});

test("Codex's login says what must be switched on first", async () => {
  const bin = tempDir();
  writeFileSync(join(bin, 'codex'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  const api = await startApi({ PATH: `${bin}:/usr/bin:/bin` });
  onTestFinished(() => api.stop());
  const { id: agentId } = await api.owner.addAgent({ alias: 'work', type: 'codex' });
  const { id: sessionId } = await api.owner.startAgentLogin({ agentId });
  const output = async () => (await api.owner.getAgentLogin({ agentId, sessionId })).output;
  await expect.poll(output, WAIT).toContain('Enable device code authorization');
});
