import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tempDir } from './temp.js';

/** Text or bytes by path; null deletes the path. */
export type Files = Record<string, string | Buffer | null>;

/** Nothing of this machine's git configuration or logins. */
export const gitEnvironment = {
  PATH: process.env.PATH,
  HOME: '/dev/null',
  LC_ALL: 'C',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_TERMINAL_PROMPT: '0',
  GIT_AUTHOR_NAME: 'Tester',
  GIT_AUTHOR_EMAIL: 'tester@example.com',
  GIT_COMMITTER_NAME: 'Tester',
  GIT_COMMITTER_EMAIL: 'tester@example.com',
};

/** Runs git and gives its trimmed output. It blocks, so it cannot talk to a server in the test's own process. */
export function git(dir: string, ...args: string[]) {
  return execFileSync('git', args, { cwd: dir, env: gitEnvironment, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function writeFiles(dir: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    if (content === null) rmSync(path, { recursive: true, force: true });
    else {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
  }
}

/** Commits the whole working tree, ignored files too, and gives the commit. */
export function commitFiles(dir: string, files: Files, message = 'Change files') {
  writeFiles(dir, files);
  git(dir, 'add', '--all', '--force');
  git(dir, 'commit', '--quiet', '--allow-empty', '--message', message);
  return git(dir, 'rev-parse', 'HEAD');
}

/** A repository with one commit; gives its folder. Outside a test, as in `beforeAll`, pass `dir`. */
export function makeRepository(
  files: Files = { 'README.md': '# Sample\n' },
  { branch = 'main', dir = tempDir() } = {},
) {
  mkdirSync(dir, { recursive: true });
  git(dir, 'init', '--quiet', '--initial-branch', branch);
  commitFiles(dir, files, 'First commit');
  return dir;
}
