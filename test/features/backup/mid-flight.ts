import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { startFakeGitHub } from '../../support/fake-github.js';
import { tempDir } from '../../support/temp.js';
import { oldCli, requester, serveOldRelease } from './old-release.js';

export const SOON = { timeout: 90_000, interval: 300 };

/** The runs that the first release is killed in. They fill its worker, so that what comes later stays queued. */
const HELD = ['interrupted', 'amended', 'round-2', 'quality-9', 'score-7', 'score-8', 'checks'];

const WORKFLOW = `validation: ['test ! -f broken', 'test ! -f proving || curl -s localhost:9000/checks']
limits: {max_repair_rounds: 0}
`;

const draft = {
  reply: 'Two issues.',
  title: 'A shop',
  issues: [
    { key: 'cart', title: 'cart', body: 'Job:cart', acceptanceCriteria: ['It exists'], dependsOn: [] },
    { key: 'till', title: 'till', body: 'Job:till', acceptanceCriteria: ['It exists'], dependsOn: ['cart'] },
  ],
};

/** `release` reports a run to the test, and prints which release runs it. A line in a file shows which runs' work is kept. */
const PRELUDE = `prompt=$(cat)
release() { curl -s "localhost:9000/$1"; }
last() { printf '%s\\n' "$prompt" | sed -n "s/.*$1.*/\\\\1/p" | tail -n 1; }
job=$(last 'Job:\\([a-z]*\\)')
`;

const SHELL_AGENT = `${PRELUDE}
score=$(last '+quality \\([0-9]\\)')
round=$(last 'This is round \\([0-9]\\)')
case $prompt in *'Plan this work'*) release planner > /dev/null; echo '${JSON.stringify(draft)}'; exit ;; esac
if [ "$score" ]; then
  release "score-$score" > /dev/null
  echo "{\\"score\\": $score, \\"summary\\": \\"Fine.\\", \\"findings\\": []}"
elif [ "$round" ]; then
  echo "round $round" >> house
  release "round-$round" > /dev/null
  case $prompt in *'Paint it red'*) echo red >> house; echo GOAL_COMPLETE ;; *) echo 'The walls stand.' ;; esac
elif [ "$job" = report ]; then
  echo "Reported by the $(release report) release."
else
  for later in amended queuedbehind afterwards; do case $prompt in *"Then:$later"*) job=$later ;; esac; done
  echo run >> "$job"
  echo "Worked on $job."
  case $(release "$job")-$job in
    old-failed) exit 1 ;;
    old-draft) touch broken ;;
    new-*) rm -f broken ;;
  esac
fi`;

const entrant = (quality) => `curl -s localhost:9000/quality-${quality} > /dev/null; echo quality ${quality} > entry`;

/** Only an agent with a provider meets a usage limit, and only Claude Code or Codex may act on a report. */
const CLAUDE = `#!/bin/sh
${PRELUDE}
answer() { echo "{\\"type\\":\\"result\\",\\"subtype\\":\\"success\\",\\"is_error\\":$1,\\"result\\":\\"$2\\"}"; }
if [ "$job" != limited ]; then answer false "Seen by the $(release previewed) release."; exit; fi
echo run >> limited
if [ "$(release limited)" = new ]; then answer false Done.; exit; fi
answer true 'Usage limit reached, try again in 6s'
exit 1
`;

/** Hears of each agent run. Under the first release it never answers those in `HELD`. */
async function startRunLog() {
  const runs = { old: [], new: [], release: 'old', port: 0 };
  const server = createServer((request, response) => {
    const name = request.url.slice(1);
    runs[runs.release].push(name);
    if (runs.release === 'new' || !HELD.includes(name)) response.end(runs.release);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  runs.port = server.address().port;
  return runs;
}

/** The first release can open neither of two pull requests, and in `merging` it cannot comment, label or merge. */
function refuseSomeWrites({ server }, runs, merging) {
  const refused = new Set();
  const handle = server.handle.bind(server);
  server.handle = async (request) => {
    if (runs.release === 'new' || request.method === 'GET') return handle(request);
    const { pathname } = new URL(request.url);
    const head = pathname.endsWith('/pulls') ? (await request.clone().json()).head : '';
    const owed = new RegExp(`${merging.fullName}/\\w+/\\d+/(comments|labels|merge)$`).exec(pathname)?.[1];
    const what = owed ?? /publishing|unopened/.exec(head)?.[0];
    if (!what) return handle(request);
    refused.add(what);
    return Response.json({ message: 'Unavailable' }, { status: 503 });
  };
  return refused;
}

/** What lies outside an instance, and is the same before and after the upgrade. */
export async function startSurroundings() {
  const [github, runs] = [await startFakeGitHub(), await startRunLog()];
  onTestFinished(() => github.stop());
  const repo = await github.createRepo({ files: { '.propr/workflow.yml': WORKFLOW } });
  const merging = await github.createRepo({
    files: { '.propr/workflow.yml': 'validation: ["true"]\nauto_merge: {enabled: true}\n' },
  });
  const refused = refuseSomeWrites(github, runs, merging);
  const bin = tempDir();
  writeFileSync(join(bin, 'claude'), CLAUDE, { mode: 0o755 });
  const env = {
    ...github.env,
    PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`,
    ANTHROPIC_API_KEY: 'dummy-key',
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:9',
    WORKER_CONCURRENCY: String(HELD.length),
    POLLING_INTERVAL_MS: '1000',
    AUTO_MERGE_DELAY_MS: '500',
    PLAN_POLL_INTERVAL_MS: '1000',
    TASK_STATE_RECONCILIATION_INTERVAL_MS: '500',
    TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: '4000',
  };
  async function merge(number) {
    const response = await fetch(`${github.env.GITHUB_API_URL}/repos/${repo.fullName}/pulls/${number}/merge`, {
      method: 'PUT',
      headers: { authorization: `Bearer ${github.maintainer.token}`, 'content-type': 'application/json' },
      body: '{}',
    });
    expect(await response.json()).toMatchObject({ merged: true });
  }
  return { repo, merging, refused, runs, env, merge };
}

/** Has the first release take on work of every kind, and kills it in the middle. Gives what it last reported. */
export async function killInMidFlight(installation, { repo, merging, refused, runs }) {
  const service = await serveOldRelease(installation);
  const request = requester(service);
  const tasks = async () => (await request('GET', '/tasks?limit=100')).tasks;
  const reach = (title, ...states) =>
    expect
      .poll(async () => (await tasks()).filter((task) => task.title === title), SOON)
      .toMatchObject(states.map((state) => ({ state })));
  const held = (...names) => expect.poll(() => runs.old, SOON).toEqual(expect.arrayContaining(names));
  const issues = {};
  async function label(title, ...labels) {
    issues[title] = await repo.createIssue({ title, body: `Job:${title}`, labels: [...labels, 'AI'] });
  }
  const race = (title, ...qualities) => label(title, 'race', ...qualities.map((quality) => `llm-q${quality}`));

  const entrants = [1, 2, 3, 4, 5, 7, 8, 9].map((quality) => ({ alias: `q${quality}`, command: entrant(quality) }));
  const shells = [
    { alias: 'sh', command: SHELL_AGENT, default: true },
    { alias: 'plain', command: 'touch merged' },
    ...entrants,
  ];
  const agents = [...shells.map((agent) => ({ type: 'command', ...agent })), { alias: 'claude', type: 'claude' }];
  await request('POST', '/config/agents', { agents });
  for (const { url } of [repo, merging]) await request('POST', '/repositories', { source: url });
  const repository = repo.fullName;
  const forwarded = oldCli(installation, ['repo', 'set', repository, '--forward', `runs=9000:127.0.0.1:${runs.port}`]);
  expect(await forwarded).toMatchObject({ exitCode: 0 });

  // Work that has ended, or that waits for a person.
  await label('done');
  await label('failed');
  await label('draft');
  await race('decided', 1, 2);
  await request('POST', '/plans', { repository, description: 'A shop' });
  const automation = { repositories: [repository], schedule: '0 0 1 1 *' };
  const previewed = { name: 'previewed', prompt: 'Look.', agent: 'claude', autonomy: 'preview' };
  await request('POST', '/agent-definitions', { ...automation, ...previewed });
  await request('POST', '/agent-definitions/1/runs');
  await expect.poll(() => request('GET', '/plans/1'), SOON).toMatchObject({ status: 'review' });
  await request('POST', '/plans/1/approve');
  await reach('done', 'completed');
  await reach('failed', 'failed');
  await reach('draft', 'completed');
  await expect.poll(() => request('GET', '/agent-runs/1'), SOON).toMatchObject({ state: 'awaiting_approval' });
  await expect
    .poll(() => request('GET', '/plans/1'), SOON)
    .toMatchObject({ issues: [{ state: 'review' }, { state: 'waiting' }] });
  await expect.poll(() => repo.labels(issues.decided), SOON).toContain('AI-done');

  // Work under way.
  await label('proving');
  const pull = (await tasks()).find(({ title }) => title === 'draft').pullRequest.number;
  await request('POST', '/goals', { repository, objective: 'house' });
  await repo.comment(pull, 'Change it. Then:amended');
  await race('running', 3, 9);
  await race('judged', 7, 8);
  await held('checks', 'amended', 'round-2', 'quality-9', 'score-7', 'score-8');

  // Work that the forge holds up. It comes late, since the pause before its next try doubles with each refusal.
  await label('publishing');
  await race('unopened', 4, 5);
  await merging.createIssue({ title: 'merged', labels: ['llm-plain', 'AI'] });
  await expect.poll(() => [...refused], SOON).toEqual(expect.arrayContaining(['publishing', 'unopened', 'merge']));
  expect([await merging.comments(1), await merging.labels(1)]).toEqual([[], ['AI', 'llm-plain']]);

  // One task waits for its usage limit, and the next takes the worker's last place.
  await label('limited', 'llm-claude');
  await reach('limited', 'waiting');
  await label('interrupted');
  await held('interrupted');

  // Work that finds no room.
  await label('queued');
  await repo.comment(pull, 'Change it. Then:queuedbehind');
  await request('POST', '/goals/1/messages', { message: 'Paint it red' });
  await request('POST', '/plans', { repository, description: 'Another shop' });
  await request('POST', '/agent-definitions', { ...automation, name: 'queued report', prompt: 'Job:report' });
  await request('POST', '/agent-definitions/2/runs');
  const unstarted = async () => (await tasks()).filter(({ startedAt }) => startedAt === null);
  await expect.poll(unstarted, SOON).toMatchObject(Array(4).fill({ state: 'queued' }));
  await reach('limited', 'waiting');

  const before = { issues, pull, tasks: await tasks(), logs: {} };
  for (const { id } of before.tasks) before.logs[id] = (await request('GET', `/tasks/${id}/logs`)).entries;
  await service.kill9();
  runs.release = 'new';
  return before;
}
