import type { Ecosystem } from './types.js';

/** Such a hook looks at what is staged, and in a clean checkout nothing is: it would pass without checking. */
export const STAGED_ONLY = /lint-staged|pretty-quick|--staged|--cached/;

const PRE_COMMIT = '~/.cache/pre-commit-venv/bin/pre-commit';
/** That hook refuses any commit on a branch such as main, whatever the files hold. */
const RUN_ALL = `SKIP=no-commit-to-branch ${PRE_COMMIT} run --all-files`;

/** Pullwright runs no git hook, so what a repository's hooks would check becomes part of its checks. */
export const gitHooks: Ecosystem[] = [
  {
    manifest: /^\.pre-commit-config\.yaml$/,
    commands: () => ({
      setup: [
        'python3 -m venv ~/.cache/pre-commit-venv',
        '~/.cache/pre-commit-venv/bin/pip install pre-commit',
        `${PRE_COMMIT} install-hooks`,
      ],
      // Hooks that mend files fail when they do, so they run once as formatters.
      format: [`${RUN_ALL} || true`],
      validation: [RUN_ALL],
    }),
  },
  {
    manifest: /^\.?lefthook\.ya?ml$/,
    commands: (root) => ({
      validation: [`${root.has('package.json') ? 'npx ' : ''}lefthook run pre-commit --all-files`],
    }),
  },
  {
    manifest: /^\.husky\/pre-commit$/,
    // Husky runs its scripts with `sh -e`, and with the project's tools on the path.
    commands: (_, path) => ({ validation: [`PATH="$PWD/node_modules/.bin:$PATH" sh -e ${path}`] }),
  },
  { manifest: /^\.githooks\/pre-commit$/, commands: (_, path) => ({ validation: [path] }) },
];
