import { commitFiles, git, makeRepository } from '../../support/git.js';

const testOf = (name: string, assertion: string) =>
  `const lib = require('../lib.js');\nrequire('node:test')('${name}', () => require('node:assert').ok(${assertion}));\n`;

/** Only the future has this. An agent that knows the fixes writes them without it. */
export const MARK = 'from-the-future';
const LIB = 'exports.one = () => 1;\n';
const ADD = 'exports.add = (a, b) => a + b;';
const TWICE = 'exports.twice = (a) => a * 2;';

export const KNOWS = `case "$(cat)" in *Double*) echo '${TWICE}' ;; *) echo '${ADD}' ;; esac >> lib.js`;

/** A start, and one usable commit. */
export function shortHistory(workflow = '', message = 'Add numbers', files = {}) {
  const dir = makeRepository({
    '.propr/workflow.yml': `validation: [node --test]\n${workflow}`,
    ...files,
    'lib.js': LIB,
    'test/one.test.js': testOf('one', 'lib.one() === 1'),
  });
  commitFiles(
    dir,
    { 'lib.js': `${LIB}${ADD} // ${MARK}\n`, 'test/add.test.js': testOf('adds', 'lib.add(1, 2) === 3') },
    message,
  );
  return dir;
}

/** After that, a merged branch that is usable, and three commits that are not. */
export function longHistory() {
  const dir = shortHistory();
  const lib = `${LIB}${ADD} // ${MARK}\n${TWICE} // ${MARK}-2\n`;
  git(dir, 'checkout', '--quiet', '-b', 'feature');
  commitFiles(dir, { 'lib.js': lib }, 'Double numbers');
  commitFiles(dir, { 'test/twice.test.js': testOf('doubles', 'lib.twice(2) === 4') }, 'Test it');
  git(dir, 'checkout', '--quiet', 'main');
  git(dir, 'merge', '--quiet', '--no-ff', '--message', 'Merge feature', 'feature');
  commitFiles(dir, { 'README.md': 'Sums\n' }, 'Write docs');
  commitFiles(dir, { 'test/zero.test.js': testOf('zero', 'lib.add(0, 0) === 0') }, 'Test more');
  commitFiles(dir, { 'lib.js': `// Sums\n${lib}`, 'test/two.test.js': testOf('two', 'lib.twice(1) === 2') }, 'Tidy');
  git(dir, 'tag', '--annotate', '--message', MARK, 'v2');
  git(dir, 'notes', 'add', '--message', MARK, 'HEAD~4');
  return dir;
}
