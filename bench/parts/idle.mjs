import { startService } from '../harness/service.mjs';

const POLL_MS = 1000;
const SETTLE_MS = 5000;
const MAX_MB = 150;

export async function idle(scope, { scaled }) {
  const github = await scope.server('fake-github.ts', ({ startFakeGitHub }) => startFakeGitHub());
  const repo = await github.createRepo();
  await repo.createIssue({ title: 'Nobody labels this' });
  const service = await startService(scope, { env: { ...github.env, POLLING_INTERVAL_MS: POLL_MS } });
  await service.addRepository(repo.fullName);
  await scope.sleep(SETTLE_MS);

  const { rateLimit, requests } = github.server;
  const [remaining, asked] = [rateLimit.remaining, requests.length];
  await scope.sleep(scaled(10) * POLL_MS);
  const figures = {
    memoryMb: service.memoryMb(),
    requests: requests.length - asked,
    charged: remaining - rateLimit.remaining,
  };
  return {
    figures,
    targets: [
      {
        figure: 'Idle service',
        target: `under ${MAX_MB} MB`,
        measured: `${figures.memoryMb} MB`,
        value: figures.memoryMb,
        met: figures.memoryMb < MAX_MB,
      },
      {
        figure: 'Idle polls of GitHub',
        target: 'cost no rate limit',
        measured: `${figures.charged} of ${figures.requests} requests charged`,
        value: figures.charged,
        met: figures.requests > 0 && figures.charged === 0,
      },
    ],
  };
}
