import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { declareAccess } from './commands/access.js';
import { declareAgent } from './commands/agent.js';
import { declareAutomation } from './commands/automation.js';
import { declareBackup } from './commands/backup.js';
import { declareCompletion } from './commands/completion.js';
import { declareConnections } from './commands/connections.js';
import { declareExtension } from './commands/extension.js';
import { declareGoal } from './commands/goal.js';
import { declareInstance } from './commands/instance.js';
import { declareMachine } from './commands/machine.js';
import { examples } from './commands/options.js';
import { declareOverview } from './commands/overview.js';
import { declarePlan } from './commands/plan.js';
import { declareReplay } from './commands/replay.js';
import { declareRepo } from './commands/repo.js';
import { declareRun } from './commands/run.js';
import { declareTask } from './commands/task.js';
import { declareStatus } from './commands/views.js';

/** Declarations import only commander, and load their action when it runs: that keeps `--help` quick. */
export function createProgram(): Command {
  const { description, version } = createRequire(import.meta.url)('#package');
  const program = new Command('pullwright').description(description).version(version).exitOverride();
  for (const declare of [
    declareRun,
    declareReplay,
    declareStatus,
    declareOverview,
    declareRepo,
    declareAgent,
    declareTask,
    declarePlan,
    declareGoal,
    declareAutomation,
    declareExtension,
    declareInstance,
    declareConnections,
    declareAccess,
    declareMachine,
    declareBackup,
    declareCompletion,
  ]) {
    declare(program);
  }
  return program.addHelpText(
    'after',
    examples('demo', 'run --repo . "Fix the failing test"', 'serve', 'repo add https://github.com/acme/shop'),
  );
}

/** Never rejects: a failure is printed, and sets the exit status. */
export async function runProgram(args: string[]): Promise<void> {
  try {
    await createProgram().parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else (await import('./failure.js')).reportFailure(error);
  }
}
