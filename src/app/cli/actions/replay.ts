import { PullwrightError } from '../../../contract/index.js';
import { Environment } from '../../../platform/config/index.js';
import { askYesOrNo, readAgent, repositorySource } from '../input.js';
import { loadService } from '../linux.js';
import { diffsText, progressLines, replayText } from '../replay-text.js';
import { stopSignal } from '../signals.js';
import { type JsonOption, say, show } from '../terminal.js';

interface ReplayOptions extends JsonOption {
  repo: string;
  commits?: number;
  agent?: string[];
  agentCommand?: string[];
  sandbox?: string;
  maxCost?: number;
  diffs?: boolean;
  yes?: boolean;
}

export async function replay(options: ReplayOptions): Promise<void> {
  const { agent = [], agentCommand: commands = [], maxCost, commits, sandbox } = options;
  if (maxCost === 0 && agent.length + commands.length > 0) {
    throw new PullwrightError('invalid_input', 'A replay needs a cap above 0; with no agent named, it is free.');
  }
  const { replayOnce } = await loadService();
  const told = new Set<string>();
  const result = await replayOnce(new Environment(), {
    ...{ commits, commands, sandbox, maxCostUsd: maxCost, withDiffs: options.diffs },
    repo: repositorySource(options.repo),
    agents: agent.map(readAgent),
    async confirm({ capUsd, spentUsd, candidates, agents, continues }) {
      say(
        `${continues ? 'Continuing the unfinished replay. ' : ''}Commits that change both code and tests: ${candidates}.`,
      );
      if (agents.length > 0) {
        const spent = spentUsd > 0 ? `, of which $${spentUsd.toFixed(2)} is spent` : '';
        say(
          `Replaying the usable ones with ${agents.join(', ')} costs at most $${capUsd} in all${spent}, plus the one request that reaches this cap.`,
        );
        if (process.stdin.isTTY && !options.yes && !(await askYesOrNo('Go on?'))) return null;
      }
      return stopSignal('Stopping; the same command continues from here…');
    },
    onProgress(replay) {
      for (const line of progressLines(replay).filter((line) => !told.has(line))) {
        told.add(line);
        say(line, 'dim');
      }
    },
  });
  if (!result) {
    process.exitCode = 1;
    return say('Nothing was started.');
  }
  const { replay, diffs } = result;
  const attempts = replay.commits.flatMap((commit) => commit.attempts);
  if (replay.state === 'stopped' || attempts.some(({ result }) => result === 'error')) process.exitCode = 1;
  await show(options, { ...replay, ...(options.diffs && { diffs }) }, () => diffsText(diffs) + replayText(replay));
}
