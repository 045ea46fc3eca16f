import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { ADD_DOUBLE, ADD_TEST, BREAK_ADD, CALCULATOR } from '../support/calculator.js';
import { makeRepository } from '../support/git.js';
import { Installation } from '../support/service.js';
import { inspect, see, seeState } from '../web/support.js';

const MARKUP = '<img src=x onerror=alert(1)> **sums**';
const NO_TESTS = { passed: 0, fixed: [], newlyFailing: [], alreadyFailing: [], removed: [], skipped: [], flaky: [] };
const ADDS = [expect.stringContaining(MARKUP)];
const SKIP = `${BREAK_ADD}; sed -i 's/^test(/test.skip(/' test/add.test.js`;
const says = (status: string) => `printf 'My last words.\\n<status>${status}</status>\\n'`;
const unpublished = { commit: null, proof: { status: 'none', checks: [], repairRounds: 0, tests: null } };

const installation = new Installation();
const printed = new Map();
let repo: string;
beforeAll(() => {
  const files = { ...CALCULATOR, 'test/add.test.js': ADD_TEST.replace("'adds'", `'adds' + ' ${MARKUP}'`) };
  repo = makeRepository(files, { dir: join(installation.dir, 'calculator') });
});
afterAll(() => installation.dispose());

const run = (command: string, ...rest: string[]) =>
  installation.cli(['run', '--repo', repo, '--agent-command', command, ...rest]);

test.each([
  ['done', 0, `${ADD_DOUBLE}; ${says('done')}`, { proof: { status: 'passed', tests: { ...NO_TESTS, passed: 2 } } }],
  [
    'needs_review',
    4,
    SKIP,
    {
      concerns: expect.arrayContaining([{ kind: 'tests_skipped', message: ADDS[0] }]),
      proof: { status: 'passed', tests: { ...NO_TESTS, skipped: ADDS } },
    },
  ],
  [
    'checks_failed',
    1,
    `${BREAK_ADD}; ${says('done')}`,
    {
      proof: {
        status: 'failed',
        checks: [{ command: 'node --test', exitCode: 1 }],
        tests: { ...NO_TESTS, newlyFailing: ADDS },
      },
    },
  ],
  ['incomplete', 1, `touch half; ${says('partial')}`, { incomplete: true, proof: { status: 'passed' } }],
  ['needs_input', 4, `echo '// TODO' >> calculator.js; ${says('blocked')}`, unpublished],
  ['answered', 3, says('answered'), unpublished],
  ['no_changes', 3, says('done'), unpublished],
  ['failed', 1, `${says('done')}; exit 9`, { ...unpublished, state: 'failed' }],
])('`run` ends %s with exit status %i', async (outcome, status, command, fields) => {
  const { exitCode, stdout, stderr } = await run(command, '--json', outcome);
  const task = JSON.parse(stdout);
  printed.set(outcome, task);
  expect(exitCode, stderr).toBe(status);
  expect(task).toMatchObject({ outcome, state: 'completed', concerns: [], incomplete: false, ...fields });
  expect(task.summary ?? '').not.toContain('<status>');
});

test('the CLI, the API, MCP, the inbox, the metrics and the UI all show those outcomes', async () => {
  const [service, browser] = await Promise.all([installation.serve(), launchBrowser()]);
  onTestFinished(() => Promise.all([browser.close(), service.stop()]).then(() => {}));
  const tasks = [...printed.values()];
  for (const task of tasks) {
    const call = {
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: 'get_task', arguments: { id: task.id } },
    };
    const mcp = await service.api('POST', '/api/mcp', call, { Accept: 'application/json, text/event-stream' });
    expect(JSON.parse(mcp.body.result.content[0].text)).toEqual(task);
    expect((await service.api('GET', `/api/tasks/${task.id}`)).body).toEqual(task);
  }
  const reviewed = printed.get('needs_review');
  expect(await service.json(['task', 'get', reviewed.id])).toEqual(reviewed);
  expect(await service.json(['task', 'list'])).toEqual(tasks.map(({ events, artifacts, ...rest }) => rest).reverse());
  const { items } = await service.client.listInbox({});
  expect(items.map(({ title }) => title.toLowerCase().replace(/^(\w+) (\w+):/, '$1_$2:')).reverse()).toEqual(
    tasks.map(({ outcome }) => `${outcome}: ${outcome}`),
  );
  const metrics = await fetch(`${service.url}/metrics`, { headers: { Authorization: `Bearer ${service.token}` } });
  expect((await metrics.text()).match(/(?<=outcome=")\w+(?="} 1$)/gm).sort()).toEqual([...printed.keys()].sort());

  const page = await browser.signIn(service);
  await page.goto('/');
  await page
    .getByRole('region', { name: 'Needs attention', exact: true })
    .getByText('Needs input', { exact: true })
    .waitFor();
  await see(page, '1 of 8 tasks done');
  await inspect(page, 'outcomes-dashboard');
  for (const [outcome, state, words] of [
    ['done', 'Done', 'The new tests fail on the base'],
    ['checks_failed', 'Checks failed', MARKUP],
    ['needs_review', 'Needs review', MARKUP],
  ]) {
    await page.goto(`/tasks/${printed.get(outcome).id}/proof`);
    await seeState(page, state);
    await see(page, words);
    expect(await page.locator('main img, main details[open]').count()).toBe(0);
    await inspect(page, `proof-${outcome}`);
  }
  await page.goto(`/tasks/${printed.get('needs_input').id}`);
  await see(page, 'Your answer');
  await inspect(page, 'task-needs-input');
  expect(browser.problems).toEqual([]);
});

test('`run` prints the verdict, then the concerns, then the table', async () => {
  const { stdout } = await run(SKIP, 'Subtract');
  expect(stdout).toMatch(
    /^Needs review\..*^Concerns:.*^CHECK +BASE +THIS CHANGE\nnode --test +1 passed +0 passed, 1 skipped$/ms,
  );
});
