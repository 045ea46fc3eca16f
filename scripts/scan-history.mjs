// Runs the secret scan on each commit of a repository, as if a task had made it, and prints what would be stopped.
// Usage, after a build: node scripts/scan-history.mjs GIT_DIR
import { resolve } from 'node:path';
import { GitHistory } from '../dist/adapters/git/history.js';
import { Runner } from '../dist/adapters/git/runner.js';
import { addedText } from '../dist/engine/pipeline/added-text.js';
import { createRedactor, scanForSecrets } from '../dist/platform/secrets/index.js';

const git = new Runner(process.env, resolve(process.argv[2] ?? '.git'));
const history = new GitHistory(git);
const commits = (await git.text(['rev-list', '--no-merges', '--parents', 'HEAD'])).split('\n');
let stopped = 0;
for (const [commit, ...parents] of commits.map((line) => line.split(' '))) {
  const findings = await scanForSecrets(addedText(history, parents, commit), {
    known: createRedactor(),
    owners: [],
    allowed: [],
    published: async (texts) => (parents.length > 0 ? history.findTexts(parents, texts) : new Set()),
  });
  for (const { path, line, rule } of findings) console.log(`${commit.slice(0, 10)} ${path}:${line} (${rule})`);
  if (findings.length > 0) stopped++;
}
console.log(`${stopped} of ${commits.length} commits are stopped.`);
