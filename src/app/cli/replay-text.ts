import { attemptResultNames, describeCost, describeShare, type OutputOf, type Replay } from '../../contract/index.js';
import { oneLine, table } from './terminal.js';

const short = (commit: string) => commit.slice(0, 7);

/** All that has happened so far. No line changes later, so each can be printed once. */
export function progressLines({ commits, agents, activity }: Replay): string[] {
  const candidates = commits.filter(({ checked, taskId }) => taskId || !checked);
  const usable = commits.filter((commit) => commit.usable);
  const checks = candidates.flatMap(({ commit, checked, reason }, index) =>
    checked ? `[${index + 1}/${candidates.length}] ${short(commit)}: ${reason ?? 'Usable.'}` : [],
  );
  const attempts = usable.flatMap(({ commit, attempts }, index) =>
    attempts.map(({ name, result }) => {
      const number = index * agents.length + agents.findIndex((agent) => agent.name === name) + 1;
      return `[${number}/${usable.length * agents.length}] ${short(commit)}, ${name}: ${attemptResultNames[result]}.`;
    }),
  );
  return [...checks, ...attempts, ...(activity ? [activity] : [])].map((line) => oneLine(line, 200));
}

export function replayText({ commits, agents, notes }: Replay): string {
  const rows = commits.flatMap(({ commit, subject, reason, tests, attempts }) => [
    [short(commit), oneLine(subject, 50), reason ?? `Usable: ${oneLine(tests.join(', '), 70)}`],
    ...attempts.map(({ name, result, reason }) => ['', `  ${name}`, `${attemptResultNames[result]}. ${reason ?? ''}`]),
  ]);
  const scores = agents.map((score) => [
    score.name,
    `${score.solved} of ${score.attempted}`,
    describeShare(score),
    describeCost(score),
    score.solved > 0 ? describeCost({ ...score, costUsd: score.costPerSolvedUsd }) : null,
    score.medianSeconds === null ? null : `${score.medianSeconds.toFixed(0)} s`,
  ]);
  return [
    table(rows),
    `Usable: ${commits.filter(({ usable }) => usable).length} of ${commits.length} commits.`,
    scores.length > 0 && table([['AGENT', 'SOLVED', 'SHARE (95%)', 'COST', 'EACH SOLVED', 'MEDIAN TIME'], ...scores]),
    notes.join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function diffsText(diffs: ({ commit: string } & OutputOf<'getReplayDiffs'>)[]): string {
  return diffs
    .flatMap(({ commit, real, agents }) =>
      [{ name: 'the real change', diff: real }, ...agents].map(
        ({ name, diff }) => `=== ${short(commit)}: ${name} ===\n${diff || 'No change.\n'}\n`,
      ),
    )
    .join('');
}
