import { onTestFinished, vi } from 'vitest';
import { pollRepository } from '../../../src/app/intake/topics.js';
import { isUnderWay } from '../../../src/engine/tasks/index.js';
import { startMadeUpForge } from '../../adapters/made-up/forge.js';
import { testInstance } from '../../support/instance.js';
import { runDue } from '../../support/scheduled.js';

/** Logs its prompt, and runs the last line of it that starts with RUN, outside a follow-up's background. */
const AGENT = `prompt=$(cat); printf '%s\\n' "$prompt" >&2; eval "$(printf '%s\\n' "$prompt" | sed -n '/^## Background/,/^## Commit message/d; s/^RUN //p' | tail -n 1)"`;

/** An instance that watches one repository of a forge in memory, and polls only when told to. */
export async function talking({ files, forge = startMadeUpForge(), repo = forge.createRepo({ files }) } = {}) {
  onTestFinished(forge.stop);
  const pw = await testInstance({}, { moreForges: forge.moreForges });
  await pw.accounts.add({ alias: 'coder', type: 'command', command: AGENT });
  const { repository } = await pw.intake.addRepository(repo.url, { backfill: false });
  const all = async () => (await pw.tasks.list({})).reverse();

  async function poll() {
    await pw.flush();
    await pollRepository(pw, repository);
    await pw.flush();
  }

  /** One poll, and all the work that follows from it. Gives the tasks that were made. */
  async function settle() {
    const before = (await all()).length;
    await poll();
    await vi.waitUntil(async () => !(await all()).some(isUnderWay), { timeout: 90_000, interval: 50 });
    await pw.flush();
    await runDue(pw, 'artifacts');
    return (await all()).slice(before);
  }

  const said = (key: string) =>
    repo
      .comments(key)
      .filter(({ marker }) => marker !== null)
      .map(({ body }) => body);
  return { pw, forge, repo, repository, all, poll, settle, said };
}

export const ASKS = "RUN echo half > half; echo 'Which currency? And which rounding? <status>blocked</status>'";
