import { vi } from 'vitest';
import { pollRepository } from '../../../src/app/intake/topics.js';
import { isTerminal } from '../../../src/contract/index.js';
import { testInstance } from '../../support/instance.js';

/** Logs its prompt. Then it runs the repository's `review.sh`, or the first line of the prompt that starts with RUN. */
export const AGENT = `prompt=$(cat); printf '%s\\n' "$prompt" >&2
case "$prompt" in
  "Review the change"*) sh review.sh ;;
  *) eval "$(printf '%s\\n' "$prompt" | sed -n 's/^RUN //p' | head -n 1)" ;;
esac`;

const CODER = { alias: 'coder', command: AGENT, supportedModels: ['small', 'large'], defaultModel: 'small' };

export const review = (score: number, findings: object[] = []) =>
  `echo '${JSON.stringify({ score, summary: 'Looked at it.', findings })}'`;

/** A service in the test's process that watches `repo`, and polls only when told to. */
export async function watch(forge, repo, env: Record<string, string> = {}, agents: object[] = [CODER]) {
  const instance = await testInstance({ ...forge.env, ...env });
  for (const agent of agents) await instance.accounts.add({ type: 'command', ...agent });
  const { repository } = await instance.intake.addRepository(repo.url, { backfill: false });
  const all = async () => (await instance.tasks.list({})).reverse();

  /** One poll, and the writes that follow from it. Gives the tasks that it made. */
  async function poll() {
    const before = (await all()).length;
    await pollRepository(instance, await instance.repos.get(repository.id));
    await instance.flush();
    return (await all()).slice(before);
  }

  /** One poll, and all the work that follows from it. Gives the tasks that were made. */
  async function settle() {
    const before = (await all()).length;
    await poll();
    return (await idle()).slice(before);
  }

  async function idle() {
    const ended = (task) => isTerminal(task.state) && !task.pendingReplacement;
    async function isIdle() {
      const before = await all();
      await instance.flush();
      return before.every(ended) && (await all()).length === before.length;
    }
    await vi.waitUntil(isIdle, { timeout: 90_000, interval: 75 });
    return all();
  }

  /** A pull request of ours, from an issue. */
  async function openPull(script: string) {
    const issue = await repo.createIssue({ title: 'Do it', body: `RUN ${script}`, labels: ['AI'] });
    const [task] = await settle();
    if (!task.pullRequest) throw new Error(`No pull request was opened: ${task.error}`);
    return { issue, task, number: task.pullRequest.number, branch: task.branch };
  }

  const bodies = async (number: number): Promise<string[]> => (await repo.comments(number)).map(({ body }) => body);
  const lastComment = async (number: number) => (await bodies(number)).at(-1);
  const commentOf = async ({ id, targetPullNumber }) =>
    (await bodies(targetPullNumber)).find((body) => body.includes(id));
  return { ...instance, commentOf, repo, all, poll, settle, idle, openPull, bodies, lastComment };
}

/** A person's pull request with the trigger label. */
export async function labelledPull(repo, files = { 'work.txt': 'one\ntwo\n' }, branch = 'work'): Promise<number> {
  await repo.commit(files, { newBranch: branch });
  const number = await repo.createPull(branch);
  await repo.label(number, 'AI');
  return number;
}
