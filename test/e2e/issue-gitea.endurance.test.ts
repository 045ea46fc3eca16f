import { randomInt } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { startModelServer } from '../support/model-server.js';
import { Installation } from '../support/service.js';

const SECRET = 'a-webhook-secret';
const PATIENTLY = { timeout: 110_000, interval: 500 };
const FILES = {
  'greeting.txt': 'Helo\n',
  '.propr/workflow.yml': 'validation:\n  - grep Hello greeting.txt\n',
};
const modes = {
  polling: { POLLING_INTERVAL_MS: '1000' },
  webhook: { POLLING_INTERVAL_MS: '3600000', GH_WEBHOOK_SECRET: SECRET },
};

async function sleepers(seconds: string) {
  const processes = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  const lines = await Promise.all(processes.map((id) => readFile(`/proc/${id}/cmdline`, 'utf8').catch(() => '')));
  return lines.filter((line) => line === `sleep\0${seconds}\0`).length;
}

describe.skipIf(giteaMissing)('a labelled issue in Gitea', () => {
  let gitea;
  let model;
  beforeAll(async () => {
    gitea = await startGitea();
    model = await startModelServer([{ run: 'echo Hello > greeting.txt' }, { say: 'Corrected the greeting.' }]);
  });
  afterAll(() => Promise.all([gitea?.stop(), model?.close()]));

  describe.each(['polling', 'webhook'])('by %s', (mode) => {
    const seconds = String(randomInt(1e6, 1e7));
    let installation;
    let service;
    let repo;
    beforeAll(async () => {
      installation = new Installation({ ...gitea.env, ...model.env, ...modes[mode], WORKER_CONCURRENCY: '1' });
      [service, repo] = await Promise.all([installation.serve(), gitea.createRepo({ files: FILES })]);
      await service.json(['agent', 'add', 'sleeper', '--type', 'command', '--command', `sleep ${seconds}`]);
      await service.client.addRepository({ source: repo.url });
      if (mode === 'webhook') await repo.addWebhook(`${service.url}/webhook`, SECRET);
    });
    afterAll(() => installation?.dispose());

    const tasksOf = async (number: number) =>
      (await service.client.listTasks({})).tasks.filter((task) => task.issueNumber === number);
    const stateLabels = async (number: number) => (await repo.labels(number)).filter((name) => name.startsWith('AI-'));

    test.each(['claude', 'codex', 'opencode'])('becomes a pull request from %s', async (agent) => {
      const body = `Correct greeting.txt, ${agent} by ${mode}.`;
      const number = await repo.createIssue({ title: 'Correct the greeting', body, labels: [`llm-${agent}`, 'AI'] });
      await expect.poll(() => tasksOf(number), PATIENTLY).toHaveLength(1);
      const task = await service.waitForTask((await tasksOf(number))[0].id);
      expect(task).toMatchObject({ error: null, state: 'completed', agent, proof: { status: 'passed' } });

      const diff = await repo.diff(task.pullRequest.number);
      expect(diff.match(/^[-+].*/gm)).toEqual(['--- a/greeting.txt', '+++ b/greeting.txt', '-Helo', '+Hello']);
      const pull = await repo.api('GET', `/pulls/${task.pullRequest.number}`);
      expect(pull.draft).toBe(false);
      expect(pull.body).toContain(`Closes #${number}\n`);
      expect(pull.body).toMatch(/> Corrected the greeting\..*`grep Hello greeting.txt` .* ✅ passed/s);
      expect(model.requests.some((request) => request.text.includes(body))).toBe(true);
      await expect.poll(() => stateLabels(number), PATIENTLY).toEqual(['AI-done']);
      expect(await repo.comments(number)).toMatchObject([{ body: expect.stringContaining(task.pullRequest.url) }]);
      expect(await tasksOf(number)).toHaveLength(1);
    });

    test.each([
      ['closing it', 'cancelled_issue_closed', (number: number) => repo.close(number)],
      ['removing the trigger', 'cancelled_label_removed', (number: number) => repo.unlabel(number, 'AI')],
    ])('is cancelled by %s, queued or running', async (_, terminalReason, withdraw) => {
      const running = await repo.createIssue({ labels: ['llm-sleeper', 'AI'] });
      await expect.poll(() => sleepers(seconds), PATIENTLY).toBe(1);
      const queued = await repo.createIssue({ labels: ['llm-sleeper', 'AI'] });
      await expect.poll(() => tasksOf(queued), PATIENTLY).toMatchObject([{ state: 'queued' }]);

      for (const number of [queued, running]) {
        await withdraw(number);
        await expect.poll(() => stateLabels(number), PATIENTLY).toEqual(['AI-cancelled']);
      }
      await expect.poll(() => sleepers(seconds), PATIENTLY).toBe(0);
      const cancelled = { state: 'cancelled', terminalReason, commit: null, replacedByTaskId: null };
      expect(await tasksOf(queued)).toMatchObject([{ ...cancelled, startedAt: null }]);
      expect(await tasksOf(running)).toMatchObject([cancelled]);
    });
  });
});
