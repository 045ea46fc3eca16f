import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { giteaMissing, startGitea } from '../../support/gitea.js';
import { AGENTS, FILES, morning } from './morning.js';

const STEPS = 30;
const OUTCOMES = Object.keys(AGENTS);
const WITH_CHANGE = ['done', 'incomplete', 'checks_failed'];
const aliasOf = (outcome: string) => outcome.replace('_', '-');

/** What a person would know of one issue from having watched, with no look at the service. */
interface Expected {
  issue: number;
  /** Why it needs a person. */
  need: string | null;
  isDismissed?: boolean;
  pull?: { number: number; agent: string; pushes: number; state: string };
  isOver?: boolean;
  /** Its last task was no follow-up, and ended unfinished. */
  mayRetry?: boolean;
}

describe.skipIf(giteaMissing)('after a random night on Gitea', () => {
  let gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  test.for([1, 2])('the morning view agrees with the forge (seed %i)', { timeout: 600_000 }, async (seed) => {
    const repo = await gitea.createRepo({ files: FILES });
    const { owner, invite, settle, url, token } = await morning(gitea.env);
    const { repository } = await owner.addRepository({ source: repo.url });
    const members = [owner, (await invite({ repositories: [repository.id] })).client];
    const model: Expected[] = [];
    const readThrough = [0, 0];

    async function workOf({ issue }: Expected) {
      const { items } = await owner.listWorkItems({ limit: 100 });
      return owner.getWorkItem({ id: items.find(({ key }) => key === `${issue}`).id });
    }
    const taskFor = async (each: Expected, action: string) =>
      (await workOf(each)).actions.find(({ name }) => name === action).taskId;
    async function ran(each: Expected, outcome: string) {
      await settle();
      Object.assign(each, {
        need: outcome === 'done' ? null : outcome,
        isDismissed: false,
        mayRetry: outcome !== 'done',
      });
      if (!WITH_CHANGE.includes(outcome)) return;
      const number = Math.max(...(await repo.pulls()).map((pull) => pull.number));
      each.pull ??= { number, agent: aliasOf(outcome), pushes: 0, state: 'open' };
      each.pull.pushes++;
    }
    const isOpen = (each: Expected) => each.pull?.state === 'open';

    const moves = {
      retry: {
        fits: (each) => each.mayRetry && !each.isOver,
        async play(each, client, roll) {
          const outcome = ['done', 'failed', 'done'][roll % 3];
          await client.retryTask({ id: await taskFor(each, 'retry'), agent: outcome });
          await ran(each, outcome);
        },
      },
      followUp: {
        fits: isOpen,
        async play(each, client, roll) {
          const outcome = ['done', 'failed', 'done'][roll % 3];
          await client.followUpTask({ id: await taskFor(each, 'follow_up'), instruction: 'More', agent: outcome });
          await ran(each, outcome);
          each.mayRetry = false;
        },
      },
      merge: {
        fits: isOpen,
        async play(each) {
          const { number } = each.pull;
          const api = (method, path, body) =>
            gitea.maintainer.api(method, `/repos/${repo.fullName}/pulls/${number}${path}`, body);
          await api('PATCH', '', { title: 'Ready' });
          await vi.waitFor(() => api('POST', '/merge', { Do: 'squash' }), { timeout: 60_000, interval: 300 });
          Object.assign(each, { need: null, isOver: true }).pull.state = 'merged';
          // Later checks must not fail on the base.
          if ((await repo.readFile('broken')) !== null) await repo.commit({ broken: null });
        },
      },
      close: {
        fits: (each) => !each.isOver,
        async play(each) {
          await repo.close(each.pull?.number ?? each.issue);
          Object.assign(each, { need: null, isOver: true });
          if (each.pull) each.pull.state = 'closed';
        },
      },
      dismiss: {
        fits: (each) => each.need && !each.isDismissed,
        async play(each, client) {
          const { id } = await workOf(each);
          const { entries } = await client.listAttention({});
          await client.dismissAttention({ id: entries.find(({ workItemId }) => workItemId === id).id });
          each.isDismissed = true;
        },
      },
      read: {
        fits: () => true,
        async play(_, client) {
          await client.markInboxRead({});
          readThrough[members.indexOf(client)] = (await owner.listInbox({ limit: 1 })).items[0].id;
        },
      },
    };

    async function compare(story: string) {
      const pulls = await repo.pulls();
      const onForge = (state) => pulls.filter((pull) => (pull.merged ? 'merged' : pull.state) === state).length;
      const needing = model.filter(({ need, isDismissed }) => need && !isDismissed);
      const expected = needing
        .map(({ issue, need }) => `Issue ${model.findIndex((each) => each.issue === issue)}: ${need}`)
        .sort();
      for (const [at, client] of members.entries()) {
        const [dashboard, inbox] = [await client.getDashboard({}), await client.listInbox({ limit: 500 })];
        const listed = (await client.listAttention({})).entries.map(({ title, reason }) => `${title}: ${reason}`);
        expect(listed.sort(), story).toEqual(expected);
        expect([dashboard.attentionCounts.total, inbox.attentionCounts.total], story).toEqual([
          expected.length,
          expected.length,
        ]);
        expect(
          dashboard.days.reduce((sum, day) => sum + day.pullRequests, 0),
          story,
        ).toBe(pulls.length);
        expect(inbox.unread, story).toBe(inbox.items.filter(({ id }) => id > readThrough[at]).length);
      }
      const { total, byAgent } = await owner.getFigures({});
      const untouched = model.filter(({ pull }) => pull?.state === 'merged' && pull.pushes === 1).length;
      expect(total, story).toMatchObject({
        ...{ opened: pulls.length, stillOpen: onForge('open'), closed: onForge('closed') },
        ...{ mergedUntouched: untouched, mergedAfterChanges: onForge('merged') - untouched },
      });
      for (const { name, opened } of byAgent)
        expect(opened, story).toBe(model.filter(({ pull }) => pull?.agent === name).length);
      for (const each of model.filter(({ pull }) => pull)) {
        const { pullRequests, actions } = await workOf(each);
        expect(pullRequests, story).toMatchObject([{ number: each.pull.number, state: each.pull.state }]);
        if (each.pull.state === 'merged') expect(actions, story).toEqual([]);
      }
    }

    const story = [];
    const kinds = fc.constantFrom('label', 'label', 'label', 'retry', 'followUp', 'merge', ...Object.keys(moves));
    for (const [kind, pick, roll] of fc.sample(fc.noBias(fc.tuple(kinds, fc.nat(), fc.nat())), {
      seed,
      numRuns: STEPS,
    })) {
      const fitting = model.filter((each) => moves[kind]?.fits(each));
      const each = fitting[pick % fitting.length];
      if (each) {
        story.push(`${kind} ${model.indexOf(each)}`);
        await moves[kind].play(each, members[(roll >> 4) % 2], roll);
        await settle();
      } else {
        const outcome = OUTCOMES[roll % OUTCOMES.length];
        story.push(`${outcome} ${model.length}`);
        const issue = await repo.createIssue({
          title: `Issue ${model.length}`,
          labels: [`llm-${aliasOf(outcome)}`, 'AI'],
        });
        model.push({ issue, need: null });
        await ran(model.at(-1), outcome);
      }
      await compare(story.join(', '));
    }
    const metrics = await (await fetch(`${url}/metrics`, { headers: { Authorization: `Bearer ${token}` } })).text();
    const counted = [...metrics.matchAll(/^pullwright_pull_requests\{.*\} (\d+)$/gm)].reduce(
      (sum, [, count]) => sum + Number(count),
      0,
    );
    expect(counted).toBe((await repo.pulls()).length);
  });
});
