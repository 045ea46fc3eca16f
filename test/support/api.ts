import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { vi } from 'vitest';
import { createApi, listen } from '../../src/app/api/index.js';
import { openInstance } from '../../src/app/service/instance.js';
import { createClient, isTerminal } from '../../src/contract/index.js';
import { startWorker } from '../../src/engine/pipeline/index.js';
import { Environment } from '../../src/platform/config/index.js';
import { Browser, WAIT } from './http.js';

export { Browser, openEvents, WAIT } from './http.js';

export type TestApi = Awaited<ReturnType<typeof startApi>>;

/** The real parts behind the real routes, in the test's own process. With `beside`, a second process of that instance. */
export async function startApi(env: Record<string, string> = {}, { worker = false, beside = '' } = {}) {
  const dir = beside || mkdtempSync(join(tmpdir(), 'pullwright-api-'));
  mkdirSync(join(dir, 'home'), { recursive: true });
  const environment = new Environment({
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: join(dir, 'home'),
    PROPR_DATA_DIR: join(dir, 'data'),
    PROPR_TOOLCHAIN_SOURCES: 'none',
    LOG_LEVEL: 'error',
    ...env,
  });
  const instance = await openInstance(environment);
  const stopping = new AbortController();
  const app = createApi({ ...instance, stopping: stopping.signal, diagnose: async () => [] });
  const { url, close } = await listen(app, { port: 0 });
  const working = worker ? startWorker(instance, 4) : null;
  const token = readFileSync(join(environment.dataDir, 'admin-token'), 'utf8').trim();
  const owner = createClient({ url, token });

  /** Someone who came through an invitation, with a browser session and a personal token. */
  async function invite(grant: Partial<Parameters<typeof owner.createInvitation>[0]> = {}) {
    const browser = new Browser(url);
    const { body: member } = await browser.redeem((await owner.createInvitation({ name: 'Mia', ...grant })).url);
    const { body: made } = await browser.call('POST', '/api/tokens', { name: 'script' });
    return { id: member.id, browser, token: made.secret, client: createClient({ url, token: made.secret }) };
  }

  return {
    dir,
    url,
    token,
    owner,
    instance,
    app,
    invite,
    ended: (id: string) =>
      vi.waitUntil(async () => {
        const task = await owner.getTask({ id });
        return isTerminal(task.state) && task;
      }, WAIT),
    async stop() {
      stopping.abort();
      await Promise.all([close(), working?.stop(), instance.loginSessions.stop()]);
      await instance.close();
      if (!beside) rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
