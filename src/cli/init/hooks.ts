import type { Commands, Folder } from './types.js';

/** Such a hook looks at what is staged, and in a clean checkout nothing is: it would pass without checking. */
const STAGED_ONLY = /lint-staged|pretty-quick|--staged|--cached/;

/** Pullwright runs no git hook, so what a repository's hooks would check becomes part of its checks. */
export function hookCommands(root: Folder, notes: string[]): Commands {
  const scripts = ['.husky/pre-commit', '.githooks/pre-commit'].filter((path) => root.has(path));
  const staged = scripts.filter((path) => STAGED_ONLY.test(root.read(path)));
  for (const path of staged) notes.push(`${path} checks only staged files, so it was left out; add its tools by hand.`);

  const preCommit = root.has('.pre-commit-config.yaml');
  const program = '~/.cache/pre-commit-venv/bin/pre-commit';
  // That hook refuses any commit on a branch such as main, whatever the files hold.
  const runAll = `SKIP=no-commit-to-branch ${program} run --all-files`;
  const lefthook = root.has('lefthook.yml', 'lefthook.yaml', '.lefthook.yml', '.lefthook.yaml');
  return {
    setup: preCommit
      ? [
          'python3 -m venv ~/.cache/pre-commit-venv',
          '~/.cache/pre-commit-venv/bin/pip install pre-commit',
          `${program} install-hooks`,
        ]
      : [],
    // Hooks that mend files fail when they do, so they run once as formatters.
    format: [preCommit && `${runAll} || true`],
    validation: [
      preCommit && runAll,
      lefthook && `${root.has('package.json') ? 'npx ' : ''}lefthook run pre-commit --all-files`,
      ...scripts.filter((path) => !staged.includes(path)).map(runScript),
    ],
  };
}

/** Husky runs its scripts with `sh -e`, and with the project's tools on the path. */
function runScript(path: string): string {
  return path.startsWith('.husky/') ? `PATH="$PWD/node_modules/.bin:$PATH" sh -e ${path}` : path;
}
