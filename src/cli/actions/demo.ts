import { cp, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { Environment, packagePath } from '../../config/index.js';
import { PullwrightError, type TaskDetail } from '../../model/index.js';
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
      prompt: await readAsset('task.md'),
      agentCommand: choices.agent ? undefined : await readAsset('stand-in.sh'),
    });
    process.exitCode = exitStatusOf(task);
    const diff = task.commit ? await git('diff', 'main', task.commit) : '';
    const agent = choices.agent ? task.agent : 'scripted stand-in';
    await (json ? print(printableJson({ ...task, diff }, 2)) : showResult({ ...task, agent }, diff));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

const readAsset = (name: string) => readFile(packagePath(`assets/demo/${name}`), 'utf8');

/** Keeps the user's keys and logins for `--agent`, but touches no database of theirs. */
function throwawayEnvironment(dataDir: string): Environment {
  return new Environment({ ...new Environment().raw, PROPR_DATA_DIR: dataDir, DATABASE_URL: '', REDIS_URL: '' });
}

async function createSample(repo: string, environment: Environment) {
  await cp(packagePath('assets/sample'), repo, { recursive: true });
  const env = { PATH: environment.raw.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const git = async (...args: string[]) => (await execa('git', args, { cwd: repo, env, extendEnv: false })).stdout;
  await git('init', '--initial-branch=main').catch((cause) => {
    throw new PullwrightError('invalid_config', 'git did not run; install git 2.39 or later.', { cause });
  });
  await git('add', '--all');
  await git('-c', 'user.name=Sample', '-c', 'user.email=sample@example.com', 'commit', '--message=Split a bill');
  return git;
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
  if (task.commit) say('\nNext, in a repository of your own: pullwright run --repo . "What to do"');
}
