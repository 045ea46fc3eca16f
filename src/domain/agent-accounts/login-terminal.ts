import { spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';

const KEPT_CHARACTERS = 32 * 1024;
const KILL_AFTER_MS = 3000;

const quoted = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs a program on a terminal of its own, made by util-linux's `script`: some logins are menus that need one. */
export function openTerminal(argv: string[], options: { cwd: string; env: NodeJS.ProcessEnv }) {
  // Wide, so that no address is broken across lines.
  const line = `stty cols 2000 rows 50; exec ${argv.map(quoted).join(' ')}`;
  const env = { ...options.env, TERM: 'xterm', SHELL: '/bin/sh', BROWSER: 'true' };
  const child = spawn('script', ['--quiet', '--return', '--command', line, '/dev/null'], { ...options, env });
  let printed = '';
  let exitCode: number | null = null;
  child.stdin.on('error', () => {});
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      printed = (printed + text).slice(-KEPT_CHARACTERS);
    });
  }
  const ended = new Promise<number>((resolve) => {
    child.on('error', () => resolve(-1)).on('close', (code) => resolve(code ?? -1));
  }).then((code) => {
    exitCode = code;
  });
  return {
    /** Null while it runs. */
    exitCode: () => exitCode,
    text: () =>
      stripVTControlCharacters(printed)
        .replace(/\r+\n?/g, '\n')
        .replace(/(?![\n\t])\p{Cc}/gu, ''),
    type: (keys: string) => void child.stdin.write(keys),
    async close() {
      const timer = setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS);
      child.kill('SIGTERM');
      await ended;
      clearTimeout(timer);
    },
  };
}
