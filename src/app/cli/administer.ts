import { execa } from 'execa';
import { PullwrightError } from '../../contract/index.js';
import { say } from './terminal.js';

export const isRoot = () => process.getuid?.() === 0;

/** Runs a program that changes the machine, after showing it. Its own errors go to the terminal. */
export async function administer(argv: string[], options: { asRoot: boolean; input?: string }): Promise<void> {
  const [program = '', ...args] = options.asRoot && !isRoot() ? ['sudo', ...argv] : argv;
  const shown = [program, ...args].join(' ');
  say(`Running: ${shown}`);
  const result = await execa(program, args, {
    input: options.input,
    stdout: 'ignore',
    stderr: 'inherit',
    reject: false,
  });
  if (!result.failed) return;
  const cause = result.exitCode === undefined ? `could not run; install ${program}` : 'failed; mend what it reports';
  throw new PullwrightError('invalid_config', `\`${shown}\` ${cause}, and try again.`);
}
