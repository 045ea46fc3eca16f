import type { Replay, ReplayAttempt, ReplayCommit } from '../../contract/index.js';
import { chanceOfSplit } from './statistics.js';

const SIGNIFICANT = 0.05;

export const counts = ({ result }: ReplayAttempt) => result === 'solved' || result === 'unsolved';

/** What a reader must know before acting on the figures. */
export function notesOn({ state, commits, agents, maxCostUsd }: Omit<Replay, 'notes'>): string[] {
  const attempts = commits.flatMap((commit) => commit.attempts);
  const uncounted = attempts.filter((attempt) => !counts(attempt)).length;
  const pairs = agents.flatMap((one, index) => agents.slice(index + 1).map((other) => [one.name, other.name] as const));
  const notes = [
    state === 'stopped' && 'The replay was stopped. Starting it again continues it.',
    state === 'capped' && `The cap of $${maxCostUsd} is reached. Starting it again with a higher one continues it.`,
    state === 'done' &&
      !commits.some(({ usable }) => usable) &&
      'No commit is usable. See the reasons, or go further back.',
    uncounted > 0 && `Attempts that were cut off or could not run are not counted: ${uncounted}.`,
    ...(attempts.length > 0 ? pairs.map(([one, other]) => comparison(commits, one, other)) : []),
    ...agents.map(({ name, unmetered }) => unmetered && `${name} is unmetered: no cap holds for what it spent unseen.`),
    attempts.length > 0 &&
      "If this repository is public, its history may be in a model's training data, which would flatter that model.",
  ];
  return notes.filter((note) => note !== false);
}

function comparison(commits: ReplayCommit[], one: string, other: string): string {
  const paired = commits.flatMap(({ attempts }) => {
    const [first, second] = [one, other].map((name) => attempts.find((each) => each.name === name && counts(each)));
    return first && second ? Number(first.result === 'solved') - Number(second.result === 'solved') : [];
  });
  const [wins = 0, losses = 0] = [1, -1].map((sign) => paired.filter((each) => each === sign).length);
  const split = `of the commits that both tried (${paired.length}), ${one} alone solved ${wins} and ${other} alone ${losses}`;
  if (chanceOfSplit(wins, losses) >= SIGNIFICANT)
    return `The sample is too small to tell ${one} and ${other} apart: ${split}.`;
  return `${wins > losses ? one : other} is ahead by more than chance explains: ${split}.`;
}
