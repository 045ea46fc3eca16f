import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { hiddenTexts } from '../../../src/platform/secrets/index.js';
import { git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';

const TAIL = 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINU';
const NO_REPAIR = { '.propr/workflow.yml': 'limits: {max_repair_rounds: 0}' };
const writeKey = (last: string, file: string) => `printf 'ghp_%s\\n' ${TAIL}${last} >> ${file}`;

test("words, settings, others' values and what the base holds are published; a new key goes back to the agent", async () => {
  const [pw, repo] = [await testInstance(), makeRepository({ fixture: `ghp_${TAIL}a\n` })];
  const { id } = await pw.repos.add(repo, { watched: true });
  await pw.repos.setSecret(id, { name: 'PGPASSWORD', value: 'postgres', forAgent: true });
  await expect(pw.repos.setSecret(id, { name: 'PIN', value: 'x7f3a9c', forAgent: true })).rejects.toThrow('too short');
  const other = await pw.repos.add(makeRepository(), { watched: true });
  await pw.repos.setSecret(other.id, { name: 'BUCKET', value: 'assets-7f3a9c1e', forAgent: true });
  const command = `if grep -q 'new-key:1 (github)'; then rm new-key; else ${writeKey('b', 'new-key')}; fi
    cp fixture copy; echo assets-7f3a9c1e > bucket; echo $NODE_ENV $PGPASSWORD $MODEL | tee words`;
  const envVars = { NODE_ENV: 'production', MODEL: 'claude-opus-4-5' };
  await pw.accounts.add({ alias: 'shell', type: 'command', command, envVars });
  const task = await pw.run(repo, { agent: 'shell' });
  expect(task).toMatchObject({
    error: null,
    summary: 'production postgres claude-opus-4-5',
    proof: { repairRounds: 1 },
  });
  expect(git(repo, 'diff', '--name-only', 'main', task.branch)).toBe('bucket\ncopy\nwords');
});

test("a key in the agent's answer reaches no commit, and a provider's key is no secret for the agent", async () => {
  const [pw, repo] = [await testInstance(), makeRepository()];
  const task = await pw.run(repo, { command: `touch a; echo "<commit-message>Try ghp_${TAIL}a</commit-message>"` });
  expect(git(repo, 'log', '-1', '--format=%s', task.branch)).toContain('Try [REDACTED]');
  const secret = { name: 'OPENAI_API_KEY', value: 'assets-7f3a9c1e', forAgent: true };
  await expect(pw.repos.setSecret(task.repositoryId, secret)).rejects.toThrow('agent add --env OPENAI_API_KEY');
});

test('an override passes only the findings that it names, or that were shown', async () => {
  const [pw, repo] = [await testInstance(), makeRepository(NO_REPAIR)];
  const { id } = await pw.repos.add(repo, { watched: true });
  await pw.repos.setSecret(id, { name: 'BUCKET', value: 'assets-7f3a9c1e', forAgent: true });
  const command = `if [ -f one ]; then ${writeKey('c', 'one')}; else
    ${writeKey('a', 'one')}; ${writeKey('b', 'two')}; echo $BUCKET | gzip > dump.gz; fi`;
  const held = await pw.run(repo, { command });
  expect(held.error).toContain('[1] dump.gz:1 (BUCKET), [2] one:1 (github), [3] two:1 (github);');
  const fewer = await pw.retry(held.id, { allowFindings: [2] });
  expect(fewer.error).toContain('at [1] dump.gz:1 (BUCKET), [2] two:1 (github);');
  const last = await pw.retry(fewer.id, { allowSecret: true });
  expect(last.error).toContain('at [1] dump.gz:1 (BUCKET);');
  const more = await pw.retry(last.id);
  expect(more.error).toContain('at [1] dump.gz:1 (BUCKET), [2] one:2 (github);');
  const published = await pw.retry(more.id, { allowFindings: [1, 2] });
  expect(git(repo, 'diff', '--name-only', 'main', published.branch)).toBe('dump.gz\none\ntwo');
  expect(eventsOf(published, 'task.running')).toEqual([]);
});

test('text is read out of nested archives and UTF-16, and a damaged archive is passed over', async () => {
  const zip = zipSync({ 'a.gz': gzipSync('packed'), 'b.txt': Buffer.from('\ufeffwide', 'utf16le') });
  expect(await hiddenTexts(Buffer.from(zip))).toEqual(expect.arrayContaining(['packed', 'wide']));
  expect(await hiddenTexts(Buffer.from(zip).subarray(0, 20))).toEqual([]);
});
