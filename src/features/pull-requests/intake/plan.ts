import { hasCode, PullwrightError } from '../../../contract/index.js';
import type { Routing } from '../../../domain/agent-accounts/index.js';
import type { Remark } from '../../../engine/conversation/index.js';
import type { CommandName, TypedCommand } from '../../../engine/intake/index.js';
import type { NewTask } from '../../../engine/tasks/index.js';
import { code, cut, visibleText } from '../../../platform/markdown/index.js';
import { type PullWork, pullTask } from '../input.js';
import { obstacleOn } from '../place.js';
import { roundTitle } from '../ultrafix.js';
import { readLoopOptions } from './loop-options.js';
import { routeName, usualRouting } from './routing.js';
import type { WatchedPull } from './watched.js';

const MAX_REVIEWERS = 5;
const TITLE_LIMIT = 120;

/** What a request comes to. */
export interface Plan {
  tasks: NewTask[];
  switchTo?: Routing;
  stops?: boolean;
  reply?: string;
}

/** `remarks` are the comment without its command, and the rest of its review. */
type Planner = (watched: WatchedPull, command: TypedCommand, remarks: (text: string) => Remark[]) => Promise<Plan>;

const wrong = (message: string) => new PullwrightError('invalid_input', message);
const wordsOf = (text: string) => text.match(/[^\s,]+/g) ?? [];
const allText = ({ words, rest }: TypedCommand) => `${words}\n${rest}`.trim();

export function routingOf(watched: WatchedPull) {
  const { parts, pullKey: key, pull } = watched;
  return watched
    .history()
    .then((history) => usualRouting(parts, watched.repository, { key, labels: pull.labels, history }));
}

/** Throws `conflict` when the pull request cannot take this work. */
function task(watched: WatchedPull, work: PullWork, title: string, routing: Routing | { agent: null; model: null }) {
  const obstacle = obstacleOn(watched.pull, { pushes: work.kind !== 'review' || work.loop !== undefined });
  if (obstacle) throw new PullwrightError('conflict', obstacle);
  return { ...pullTask(watched.subject, work), title, ...routing };
}

export function firstLine(text: string): string {
  const line = text.split(/[\r\n]+/).find((each) => /^[^>`<]*[\p{L}\p{N}]/u.test(each) || /^`[^`]/.test(each));
  return line?.trim() ?? '';
}

export async function planFollowUp(watched: WatchedPull, remarks: Remark[], routing?: Routing): Promise<Plan> {
  const texts = await Promise.all(remarks.map(({ body }) => visibleText(body)));
  const line = texts.map(firstLine).find(Boolean);
  // Redacted before it is cut: a part of a secret would no longer be recognised.
  const title = cut(watched.parts.redactor.redact(line ?? 'Address the review'), TITLE_LIMIT);
  return { tasks: [task(watched, { kind: 'follow_up', remarks }, title, routing ?? (await routingOf(watched)))] };
}

async function modelAndText({ parts }: WatchedPull, { words, rest }: TypedCommand) {
  const [, name, text] = /^(\S+)(.*)$/s.exec(words) ?? [];
  if (!name) throw wrong('It names no model.');
  return { routing: await routeName(parts, name), text: `${text}\n${rest}`.trim() };
}

/** The other commands are the same on an issue. */
export const planners: Partial<Record<CommandName, Planner>> = {
  async review(watched, { words, rest }, remarks) {
    const names = wordsOf(words);
    if (names.length > MAX_REVIEWERS) throw wrong(`It names more than ${MAX_REVIEWERS} models.`);
    const routings = names.length > 0 ? [] : [await routingOf(watched)];
    for (const name of names) routings.push({ ...(await routeName(watched.parts, name)), effort: null });
    const distinct = new Map(routings.map((routing) => [`${routing.agent} ${routing.model}`, routing]));
    const title = `Review pull request ${watched.pull.number}`;
    const work = { kind: 'review' as const, remarks: remarks(rest) };
    return { tasks: [...distinct.values()].map((routing) => task(watched, work, title, routing)) };
  },

  async fix(watched, command, remarks) {
    const work = { kind: 'fix' as const, remarks: remarks(allText(command)) };
    return { tasks: [task(watched, work, "Fix the review's findings", await routingOf(watched))] };
  },

  async ultrafix(watched, { words, rest }, remarks) {
    const { loop, model } = readLoopOptions(words);
    const routing = await (model ? routeName(watched.parts, model) : routingOf(watched));
    const title = roundTitle('review', loop, watched.pull.number);
    return { tasks: [task(watched, { kind: 'review', remarks: remarks(rest), loop }, title, routing)] };
  },

  async merge(watched, { words, rest }, remarks) {
    if (words) throw wrong('Nothing may follow it on its line; put any advice on the next.');
    // A clean merge needs no agent.
    const routing = await routingOf(watched).catch((error) => {
      if (!hasCode(error, 'unknown_agent', 'unknown_model')) throw error;
      return { agent: null, model: null };
    });
    return { tasks: [task(watched, { kind: 'merge', remarks: remarks(rest) }, mergeTitle(watched), routing)] };
  },

  async switch(watched, command, remarks) {
    const { routing, text } = await modelAndText(watched, command);
    const model = routing.model ? ` with ${code(routing.model)}` : '';
    const reply = `**Switched.** Later work on this pull request uses ${code(routing.agent)}${model}.`;
    const asks = remarks(text).some(({ body }) => body !== '');
    return {
      ...(asks ? await planFollowUp(watched, remarks(text), routing) : { tasks: [] }),
      switchTo: routing,
      reply,
    };
  },

  async use(watched, command, remarks) {
    const { routing, text } = await modelAndText(watched, command);
    if (remarks(text).every(({ body }) => body === '')) throw wrong('It gives no instructions.');
    return planFollowUp(watched, remarks(text), routing);
  },

  stop: async () => ({ tasks: [], stops: true }),
};

export function mergeTitle({ pull }: WatchedPull): string {
  return `Merge ${pull.baseBranch} into pull request ${pull.number}`;
}
