import fc from 'fast-check';
import { expect, test } from 'vitest';
import { needsOf } from '../../../src/adapters/toolchains/needs.js';
import { readDeclarations } from '../../../src/adapters/toolchains/requests/index.js';
import { bestVersion, parseSpec, satisfies } from '../../../src/adapters/toolchains/versions.js';

async function read(texts: Record<string, string>, commands: string[] = []) {
  const isAsked = (path: string, asked: string) => (asked.endsWith('/') ? path.startsWith(asked) : path === asked);
  const files = {
    existing: async (_revision, paths) => Object.keys(texts).filter((path) => paths.some((one) => isAsked(path, one))),
    readFile: async (_revision, path) => (path in texts ? Buffer.from(texts[path]) : null),
  };
  const declared = await readDeclarations(files, 'HEAD');
  const wanted = needsOf(declared, commands).map(({ tool, ranges }) => [tool, ranges.join(' or ')]);
  return { wanted: Object.fromEntries(wanted), problems: declared.problems };
}

const CI = '.github/workflows/ci.yml';
const job = (uses: string, input: string, matrix = '{}') =>
  `on: pull_request\njobs:\n  test:\n    strategy:\n      matrix: ${matrix}\n    steps:\n      - uses: ${uses}\n        with:\n          ${input}\n`;

const FILES: [string, string, Record<string, string>][] = [
  ['.nvmrc', '22.3.0\n', { node: '22.3.0' }],
  ['.nvmrc', 'lts/iron\n', { node: '20' }],
  ['.node-version', '24\n', { node: '24' }],
  ['.python-version', '3.10\n3.9\n', { python: '3.10' }],
  ['.ruby-version', 'ruby-3.3.1\n', { ruby: '3.3.1' }],
  ['.java-version', 'temurin-21.0.2\n', { java: '21' }],
  ['.tool-versions', 'nodejs 22.1.0 20.0.0\ngolang 1.23.4\n', { node: '22.1.0', go: '1.23.4' }],
  ['mise.toml', '[tools]\nnode = 22\npython = [{ version = "3.12" }, "3.11"]\n', { node: '22', python: '3.12' }],
  ['rust-toolchain.toml', '[toolchain]\nchannel = "nightly-2025-01-01"\n', { rust: 'nightly-2025-01-01' }],
  ['rust-toolchain', '1.80.0\n', { rust: '1.80.0' }],
  ['Cargo.toml', '[package]\nrust-version = "1.70"\n', { rust: '>=1.70' }],
  ['go.mod', 'module shop\n\ngo 1.21\n\ntoolchain go1.23.1\n', { go: '>=1.23.1' }],
  ['pyproject.toml', '[project]\nrequires-python = ">=3.9, !=3.9.1, <4"\n', { python: '>=3.9 <4' }],
  ['package.json', '{\n"engines": {"node": ">=18", "npm": "please-use-yarn"}}', { node: '>=18' }],
  ['package.json', '{\n"packageManager": "pnpm@9.1.0+sha512.abc"}', { pnpm: '9.1.0' }],
  ['pnpm-lock.yaml', "lockfileVersion: '6.0'\n", { pnpm: '8' }],
  ['yarn.lock', '__metadata:\n  version: 6\n', { yarn: '^3.2' }],
  [CI, job('actions/setup-python@v5', 'python-version: 3.10'), { python: '3.10' }],
  [CI, job('actions/setup-python@v5', `python-version: \${{ matrix.py }}`, '{py: [3.12, pypy3]}'), { python: '3.12' }],
  [CI, job('actions/setup-node@v4', `node-version: \${{ matrix.node }}`, '{node: [20, 22]}'), { node: '22 or 20' }],
];

test.for(FILES)('%s with %j, however it was saved', async ([path, text, wanted]) => {
  const comment = path === 'go.mod' ? '// A note\n' : path.endsWith('.json') ? '' : '# A note\n';
  for (const saved of [text, text.replaceAll('\n', '\r\n'), `\ufeff${text}`, `${comment}\n${text}`]) {
    expect(await read({ [path]: saved })).toEqual({ wanted, problems: [] });
  }
});

test.for(['v22.3.0', ' V22.3.0 ', '22.3.0 # the same as in production'])('%j is Node 22.3.0', async (text) => {
  expect((await read({ '.nvmrc': text })).wanted).toEqual({ node: '22.3.0' });
});

test('a version file goes before CI, and CI before a range', async () => {
  const range = { 'package.json': '{"engines": {"node": ">=18"}}' };
  const ci = { ...range, [CI]: job('actions/setup-node@v4', 'node-version: 22') };
  const found = await Promise.all([range, ci, { ...ci, '.nvmrc': '24' }].map((files) => read(files)));
  expect(found.map(({ wanted }) => wanted.node)).toEqual(['>=18', '22', '24']);
});

test('a package manager that only a command names is provided', async () => {
  expect((await read({}, ['yarn install && bun test', 'cat pnpm-lock.yaml'])).wanted).toEqual({
    yarn: '1 or *',
    bun: '*',
  });
});

test('what cannot be read, or names its own source, is named and passed over', async () => {
  const { wanted, problems } = await read({
    'mise.toml': '[tools',
    '.tool-versions': 'github:acme/tool 1.0\npython ref:main\n',
    '.nvmrc': '\n',
    '.node-version': '22',
  });
  expect(wanted).toEqual({ node: '22' });
  expect(problems).toEqual([
    expect.stringContaining('Passed over mise.toml'),
    'Passed over "github:acme/tool" in .tool-versions: it names its own download source.',
    'Passed over "ref:main" in .tool-versions: it is no version of python.',
    'Passed over .nvmrc: it names no version.',
  ]);
});

test('`lts/*` follows the calendar', () => {
  const at = (day: string) => parseSpec('node', 'lts/*', new Date(day))?.range;
  expect(['2025-06-01', '2025-11-01', '2026-11-01', '2027-11-01'].map(at)).toEqual(['22', '24', '26', '27']);
});

test('a minimum gets the newest release of the oldest line that it allows', () => {
  const versions = fc.uniqueArray(fc.tuple(fc.integer({ min: 1, max: 5 }), fc.nat(12)), { selector: String });
  const property = fc.property(versions, fc.integer({ min: 1, max: 5 }), (pairs, minimum) => {
    const fitting = pairs.filter(([major]) => major >= minimum);
    const [best] = fitting.toSorted(([a, x], [b, y]) => a - b || y - x);
    const texts = pairs.map((pair) => `${pair.join('.')}.0`).filter((text) => satisfies(text, `>=${minimum}`));
    expect(bestVersion('node', texts, `>=${minimum}`)).toBe(best && `${best.join('.')}.0`);
  });
  fc.assert(property, { seed: 1 });
});
