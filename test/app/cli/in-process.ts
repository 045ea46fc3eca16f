import { Readable } from 'node:stream';
import { vi } from 'vitest';
import { runProgram } from '../../../src/app/cli/program.js';
import type { Installation } from '../../support/service.js';

/**
 * Runs commands as `Installation.cli` does, but in the test's own process, which saves starting Node. It borrows the
 * process's variables, folder and streams, so only one can run at a time.
 */
export function commandsOf(installation: Installation) {
  async function cli(args: string[], { env = {}, input = '', cwd = installation.home } = {}) {
    const before = { env: process.env, cwd: process.cwd() };
    const printed = { stdout: '', stderr: '' };
    const spies = [
      vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(input)])),
      ...(['stdout', 'stderr'] as const).map((name) =>
        vi.spyOn(process[name], 'write').mockImplementation((text, done?) => {
          printed[name] += text;
          done?.();
          return true;
        }),
      ),
    ];
    process.env = { ...installation.env, ...env };
    process.chdir(cwd);
    try {
      await runProgram(args);
      return { exitCode: process.exitCode ?? 0, stdout: printed.stdout.trimEnd(), stderr: printed.stderr.trimEnd() };
    } finally {
      process.exitCode = undefined;
      process.env = before.env;
      process.chdir(before.cwd);
      for (const spy of spies) spy.mockRestore();
    }
  }

  async function json(args: string[], options = {}) {
    const { exitCode, stdout, stderr } = await cli([...args, '--json'], options);
    if (exitCode !== 0) throw new Error(`pullwright ${args.join(' ')} exited ${exitCode}:\n${stderr}`);
    return JSON.parse(stdout);
  }

  return { cli, json };
}
