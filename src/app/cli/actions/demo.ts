import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TaskDetail } from '../../../contract/index.js';
import { Environment } from '../../../platform/config/index.js';
import { commandName } from '../command-name.js';
import { loadService } from '../linux.js';
import { liveProgress } from '../progress.js';
import { stopSignal } from '../signals.js';
import { exitStatusOf, taskText } from '../task-text.js';
import { type JsonOption, print, printableJson, type Style, say } from '../terminal.js';

interface DemoOptions extends JsonOption {
  agent?: string;
  model?: string;
  sandbox?: string;
}

const diffStyles: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

export async function demo({ json, ...choices }: DemoOptions): Promise<void> {
  const { runOnce } = await loadService();
  const { createSample, sampleTask } = await import('../../api/index.js');
  const signal = stopSignal('Stopping the demo…');
  const folder = await mkdtemp(join(tmpdir(), 'pullwright-demo-'));
  try {
    const environment = throwawayEnvironment(join(folder, 'data'));
    const repo = join(folder, 'sample');
    const git = await createSample(repo, environment);
    say(introduction(choices.agent), 'bold');
    const task = await runOnce(environment, {
      ...choices,
      ...liveProgress(),
      repo,
      signal,
      ...(await sampleTask(choices.agent)),
    });
    process.exitCode = exitStatusOf(task);
    const diff = task.commit ? await git('diff', 'main', task.commit) : '';
    const agent = choices.agent ? task.agent : 'scripted stand-in';
    await (json ? print(printableJson({ ...task, diff }, 2)) : showResult({ ...task, agent }, diff));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Keeps the user's keys and logins for `--agent`, but touches no database of theirs. */
function throwawayEnvironment(dataDir: string): Environment {
  return new Environment({ ...new Environment().raw, PROPR_DATA_DIR: dataDir, DATABASE_URL: '', REDIS_URL: '' });
}

function introduction(agent: string | undefined): string {
  const worker = agent
    ? `The agent ${agent} fixes it, on your key or login.`
    : 'A scripted stand-in for the agent fixes it; the sandbox, the checks and the commit are real.';
  return `The sample repository has a failing test. ${worker}\n`;
}

async function showResult(task: TaskDetail, diff: string): Promise<void> {
  await print(`\n${taskText(task)}\n`);
  for (const line of diff.split('\n')) await print(line, diffStyles[line.charAt(0)]);
  if (task.commit)
    say(`\nNext, in a repository of your own: ${commandName(new Environment())} run --repo . "What to do"`);
}
