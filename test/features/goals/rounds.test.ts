import { expect, onTestFinished, test, vi } from 'vitest';
import { pauseAccount } from '../../../src/engine/tasks/index.js';
import { readNote } from '../../../src/features/goals/note.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { git, makeRepository } from '../../support/git.js';
import { workshop } from '../../support/workshop.js';

const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1000).toISOString();

test.each([
  ['All there.\nGOAL_COMPLETE', true],
  ['All there.\r\n**GOAL_COMPLETE**\r\n', true],
  ['All there.\n<!-- GOAL_COMPLETE -->\n<commit-message>Add it</commit-message>', true],
  ['All there. I cannot say GOAL_COMPLETE yet.', false],
  ['All there.\nGOAL_COMPLETE is what I will say next time.', false],
])('the note %j says done: %s', (answer, saidDone) => {
  expect(readNote(answer)).toMatchObject({
    saidDone,
    note: expect.stringMatching(saidDone ? /^All there\.$/ : /GOAL/),
  });
});

test('a goal is done only when the agent says so and the checks pass', async () => {
  const workflow = 'validation: ["test -f fixed"]\nlimits: {max_repair_rounds: 0}\n';
  const source = makeRepository({ '.propr/workflow.yml': workflow });
  const agent = `case "$(cat)" in
    *"Checks that failed"*"test -f fixed"*) touch fixed; echo Fixed.; echo '<commit-message>Fix it</commit-message>';;
    *) touch early; echo Surely done.;; esac; echo GOAL_COMPLETE`;
  const { client, repository, goal, inbox, caller } = await workshop(source, agent);
  const asked = { repository, objective: 'Make it pass' };
  await expect(client.createGoal({ ...asked, extensionProfile: { profileId: 'x' } })).rejects.toThrow(
    'extension profile',
  );
  await expect(client.createGoal({ ...asked, deadline: inSeconds(-1) })).rejects.toThrow('already passed');
  expect((await client.listTasks({})).tasks).toEqual([]);

  const { id } = await client.createGoal(asked);
  const { rounds, branch } = await goal(id, { status: 'done' });
  expect(rounds).toMatchObject([
    { note: 'Surely done.', saidDone: true, proof: 'failed' },
    { note: 'Fixed.', saidDone: true, proof: 'passed', commit: git(source, 'rev-parse', branch) },
  ]);
  expect(git(source, 'log', '--format=%s', `main..${branch}`)).toBe('Fix it\nMake it pass (round 1)');
  expect(await inbox()).toEqual(['Done: Make it pass']);
  await expect(client.sendGoalInput({ id, message: 'More' })).rejects.toThrow('is done');

  caller.repositoryIds = [];
  expect((await client.listGoals({})).goals).toEqual([]);
  for (const call of [client.getGoal, client.cancelGoal]) await expect(call({ id })).rejects.toThrow('no goal');
});

test('rounds without progress stop a goal, and a message and a resume take it further', async () => {
  const agent = `case "$(cat)" in *"From ada"*"Use the key"*) touch second; echo GOAL_COMPLETE;; *) touch first; echo Stuck.;; esac`;
  const source = makeRepository();
  const { client, repository, goal, inbox } = await workshop(source, agent, { GOAL_MAX_IDLE_ROUNDS: '2' });
  const { id } = await client.createGoal({ repository, objective: 'Open the door' });
  const { branch } = await goal(id, {
    status: 'stopped',
    error: expect.stringContaining('last 2 rounds changed nothing'),
    rounds: [{ commit: expect.any(String) }, { commit: null }, { commit: null }],
  });
  expect(await inbox()).toEqual(['Incomplete: Open the door']);

  await client.sendGoalInput({ id, message: 'Use the key' });
  await client.resumeGoal({ id });
  await goal(id, { status: 'done', roundCount: 4, branch, messages: [{ round: 4 }] });
  expect(git(source, 'ls-tree', '--name-only', branch)).toBe('README.md\nfirst\nsecond');
});

test('a claim of done without any change is no success', async () => {
  const { callTool, repository, goal } = await workshop(makeRepository(), 'echo GOAL_COMPLETE');
  const { id } = await callTool('create_goal', { repository, objective: 'Do nothing' });
  await goal(id, { status: 'failed', branch: null, error: expect.stringContaining('changed nothing') });
});

test('a pause and an urgent message stop the agent and keep its files, and a deadline publishes them', async () => {
  const agent = `case "$(cat)" in *Hurry*) step=third;; *) step=$(test -f first && echo second || echo first);; esac
    touch $step; echo "at $step"; sleep 600`;
  const source = makeRepository();
  const { client, instance, repository, goal } = await workshop(source, agent);
  const { id, task } = await client.createGoal({ repository, objective: 'Take long' });
  await instance.untilLogged(task.id, 'at first');
  await client.pauseGoal({ id });
  await goal(id, { status: 'paused', task: { state: 'waiting' }, roundCount: 0 });

  await client.resumeGoal({ id });
  await instance.untilLogged(task.id, 'at second');
  await client.sendGoalInput({ id, message: 'Hurry', interrupt: true });
  await instance.untilLogged(task.id, 'at third');

  await instance.db.updateTable('goals').set({ deadline_at: Date.now() }).execute();
  const { branch } = await goal(id, { status: 'stopped', task: { id: task.id, terminalReason: 'timed_out' } });
  expect(git(source, 'ls-tree', '--name-only', branch)).toBe('README.md\nfirst\nsecond\nthird');
  await expect(client.resumeGoal({ id })).rejects.toThrow('--deadline');
  await client.resumeGoal({ id, deadline: inSeconds(3600) });
  expect(await client.cancelGoal({ id })).toMatchObject({ status: 'cancelled', branch });
});

test('a deadline ends the wait for a usage limit', async () => {
  const { client, instance, repository, goal } = await workshop(makeRepository(), 'echo Never run');
  await pauseAccount(instance.db, (await instance.accounts.profile({ agent: 'shell' })).accountKey, Date.now() + 1e8);
  const { id } = await client.createGoal({
    repository,
    objective: 'Wait',
    deadline: new Date(Date.now() + 3_600_000).toISOString(),
  });
  await goal(id, { status: 'active', task: { state: 'waiting' } });
  await instance.db.updateTable('goals').set({ deadline_at: Date.now() }).execute();
  await instance.db.updateTable('scheduled_jobs').set({ due_at: 0 }).execute();
  await goal(id, { status: 'stopped', task: { terminalReason: 'timed_out' } });
});

test('an endless goal stops at its round limit, and is not done if its pull request is closed during a round', async () => {
  const github = await startFakeGitHub();
  onTestFinished(() => github.stop());
  const repo = await github.createRepo();
  const env = { ...github.env, GOAL_MAX_ROUNDS: '1' };
  const agent = `echo x >> log; grep -q "round 2 " && echo GOAL_COMPLETE; echo "Ask @everyone"`;
  const { client, instance, repository, goal } = await workshop(repo.fullName, agent, env);
  const { id } = await client.createGoal({ repository, objective: 'Never end' });
  const { pullRequest } = await goal(id, { status: 'stopped', error: expect.stringContaining('GOAL_MAX_ROUNDS') });
  expect(await repo.pulls()).toMatchObject([{ draft: true, body: expect.not.stringContaining('@everyone') }]);

  const { conversation } = instance.goals;
  // Called as a round's prompt is built, and so after the check at its start.
  vi.spyOn(conversation, 'markShown').mockImplementationOnce(async () => void (await repo.close(pullRequest.number)));
  await client.resumeGoal({ id });
  await goal(id, {
    status: 'cancelled',
    rounds: [{}, { saidDone: true }],
    task: { terminalReason: 'cancelled_pr_closed' },
  });
});

test('a blocked goal needs input, and a concern of an earlier round keeps the reached goal from being done', async () => {
  const agent = `if grep -q 'Use the key'; then touch two; echo GOAL_COMPLETE
    elif [ -f one ]; then touch kept; echo 'No key. <status>blocked</status>'; else touch one; echo Began.; fi`;
  const source = makeRepository();
  const { instance, client, repository, goal } = await workshop(source, agent);
  const concern = { kind: 'mcp_unavailable', message: 'The agent could not use the MCP server `wiki`.' };
  const runAgent = instance.runs.agent.bind(instance.runs);
  vi.spyOn(instance.runs, 'agent').mockImplementationOnce((run) => run.addConcern(concern).then(() => runAgent(run)));

  const { id } = await client.createGoal({ repository, objective: 'Count' });
  await goal(id, { status: 'needs_input', task: { summary: 'No key.' } });
  await client.sendGoalInput({ id, message: 'Use the key' });
  await client.resumeGoal({ id });
  const { branch } = await goal(id, { status: 'needs_review', task: { concerns: [concern] } });
  expect(git(source, 'diff', '--name-only', 'main', branch).split('\n')).toEqual(['kept', 'one', 'two']);
});
