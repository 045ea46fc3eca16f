import { Environment } from '../../../platform/config/index.js';
import type { RunOnceOptions } from '../../service/index.js';
import { readPrompt, repositorySource } from '../input.js';
import { loadService } from '../linux.js';
import { liveProgress } from '../progress.js';
import { stopSignal } from '../signals.js';
import { exitStatusOf, taskText } from '../task-text.js';
import { type JsonOption, say, show } from '../terminal.js';

type RunOptions = JsonOption &
  Pick<RunOnceOptions, 'repo' | 'base' | 'agent' | 'model' | 'agentCommand' | 'sandbox' | 'network'> & {
    maxCost?: number;
  };

export async function run(argument: string, { json, repo, maxCost, ...choices }: RunOptions): Promise<void> {
  const prompt = await readPrompt(argument);
  const { runOnce } = await loadService();
  const task = await runOnce(new Environment(), {
    ...choices,
    ...liveProgress(),
    repo: repositorySource(repo),
    prompt,
    maxCostUsd: maxCost || undefined,
    signal: stopSignal('Stopping the task and saving its files…'),
  });
  process.exitCode = exitStatusOf(task);
  if (task.error) say(`error: ${task.error}`, 'red');
  await show({ json }, task, () => taskText({ ...task, error: null }));
}
