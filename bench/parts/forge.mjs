import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { prepareBaseline } from '../harness/baseline.mjs';
import { cell, interleave, ratioTarget, spreads } from '../harness/figures.mjs';
import { agentStartOf, EDITING_AGENT, startService, timeOf } from '../harness/service.mjs';
import { generateRepository, git } from '../repositories.mjs';

const SECRET = 'not-a-real-webhook-secret';
/** Gitea and the service go on working on a new pull request, which must not slow the other side. */
const SETTLE_MS = 1000;

/** Passes requests on to `relay.target`, and notes when each came and was answered. */
async function startRelay(scope) {
  const relay = { target: '', calls: [] };
  const server = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const call = { method, url, at: Date.now() };
    relay.calls.push(call);
    outgoing.on('close', () => (call.answeredAt ??= Date.now()));
    const onward = request(relay.target + url, { method, headers }, (answer) => {
      Object.assign(call, { answeredAt: Date.now(), status: answer.statusCode });
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  });
  return Object.assign(relay, { url: `http://127.0.0.1:${await scope.listen(server)}` });
}

export async function forge(scope, { scaled }) {
  const [toGitea, toService] = [await startRelay(scope), await startRelay(scope)];
  const extraConfig = `[server]\nROOT_URL = ${toGitea.url}/`;
  const gitea = await scope.server('gitea.ts', ({ startGitea }) => startGitea({ extraConfig }));
  toGitea.target = gitea.url;
  const service = await startService(scope, {
    env: { ...gitea.env, GITEA_URL: toGitea.url, GH_WEBHOOK_SECRET: SECRET },
  });
  toService.target = service.url;
  await service.addAgent(EDITING_AGENT);

  const source = join(scope.folder(), 'source.git');
  generateRepository(source, 2000);
  const authorization = `http.extraHeader=Authorization: token ${gitea.bot.token}`;
  const [ours, theirs] = [await gitea.createRepo({ files: {} }), await gitea.createRepo({ files: {} })];
  for (const repo of [ours, theirs]) {
    git(source, ['-c', authorization, 'push', '--quiet', `${repo.url}.git`, 'main']);
    await repo.api('POST', '/labels', { name: 'AI-processing', color: '#ededed' });
  }
  await service.addRepository(`${toGitea.url}/${ours.fullName}`);
  await ours.addWebhook(`${toService.url}/webhook`, SECRET);
  const script = await prepareBaseline(scope, `${toGitea.url}/${theirs.fullName}.git`, ['-c', authorization]);

  function phases(startedAt, agentAt, pushedAt) {
    const calls = toGitea.calls.filter(({ at, url }) => at >= startedAt && url.startsWith('/api/'));
    const opening = calls.findIndex(({ url, status }) => url.endsWith('/pulls') && status === 201);
    if (opening < 0) throw new Error('No pull request was opened.');
    const openedAt = calls[opening].answeredAt;
    return {
      toAgent: agentAt - startedAt,
      push: pushedAt - agentAt,
      pullRequest: openedAt - pushedAt,
      total: openedAt - startedAt,
      apiCalls: opening + 1,
    };
  }
  async function newIssue(repo) {
    const issueNumber = await repo.createIssue({ title: 'Edit one file' });
    await repo.commit({ 'moved.txt': `${issueNumber}\n` });
    await scope.sleep(SETTLE_MS);
    await scope.until(() => toGitea.calls.every(({ answeredAt }) => answeredAt < Date.now() - SETTLE_MS));
    return issueNumber;
  }
  async function pullwright() {
    const issueNumber = await newIssue(ours);
    const [deliveries, entries] = [toService.calls.length, new Set(service.entries)];
    await ours.label(issueNumber, 'AI');
    const { taskId } = await service.logged((entry) => entry.msg === 'Task claimed' && !entries.has(entry));
    const task = await service.completed(taskId);
    return phases(toService.calls[deliveries].at, agentStartOf(task), timeOf(task, 'branch.pushed'));
  }
  async function baseline() {
    const REPOSITORY_API = `${toGitea.url}/api/v1/repos/${theirs.fullName}`;
    const times = await script({ REPOSITORY_API, TOKEN: gitea.bot.token, ISSUE: await newIssue(theirs) });
    return phases(times.startedAt, times.agentAt, times.pushedAt);
  }

  const samples = await interleave({ pullwright, baseline }, { rounds: scaled(10), warmUps: 1 });
  const figures = { pullwright: spreads(samples.pullwright), baseline: spreads(samples.baseline) };
  const totals = Object.values(figures).map(({ total }) => total.median);
  return {
    figures,
    targets: [
      ratioTarget('Webhook received → pull request open in Gitea, 2,000 files', ...totals, 1.5, 'the baseline'),
    ],
    table: [
      ['Who', 'To the first instruction', 'Commit and push', 'Pull request', 'Total', 'API calls'],
      ['Pullwright', ...Object.values(figures.pullwright).map(cell)],
      ['baseline', ...Object.values(figures.baseline).map(cell)],
    ],
  };
}
