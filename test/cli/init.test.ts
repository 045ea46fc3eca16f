import { appendFileSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { init } from '../../src/cli/actions/init.js';
import { openCheckout } from '../../src/cli/init/checkout.js';
import { proposeWorkflow } from '../../src/cli/init/propose.js';
import { readWorkflow } from '../../src/workflow/index.js';
import { commitFiles, makeRepository, writeFiles } from '../support/git.js';
import { testInstance } from '../support/instance.js';
import { tempDir } from '../support/temp.js';

const scripts = (scripts: object, more = {}) => JSON.stringify({ scripts, ...more }, null, 2);
const TESTED = scripts({ test: 'vitest' });

/** The proposal, as the service reads it. */
async function proposed(files: Record<string, string>) {
  const { text, notes } = proposeWorkflow(await openCheckout(makeRepository(files)));
  const { hooks, format, validation } = await readWorkflow(async (path) =>
    path.endsWith('.yml') ? Buffer.from(text) : null,
  );
  return { setup: hooks.afterCreate, format, validation, notes };
}

const layouts = {
  'npm, with fixtures': [
    {
      'package.json': scripts({ test: 'jest', lint: 'eslint', format: 'prettier -w .', build: 'tsc --watch' }),
      'package-lock.json': '',
      'test/fixtures/app/package.json': TESTED,
    },
    { setup: 'npm ci', format: ['npm run format'], validation: ['npm run lint', 'npm run test'] },
  ],
  'a pnpm workspace, and a site outside it': [
    {
      'package.json': '{}',
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': 'packages:\n  - ./packages/*\n',
      'packages/a/package.json': TESTED,
      'site/package.json': scripts({ build: 'vite build' }, { packageManager: 'yarn@4.1.0' }),
      'site/yarn.lock': '',
    },
    {
      setup: 'set -e\npnpm install --frozen-lockfile\n(cd site && yarn install --immutable)\n',
      validation: ['pnpm -r --if-present run test', '(cd site && yarn run build)'],
    },
  ],
  'several languages in subfolders': [
    {
      'api/pyproject.toml': '[tool.ruff.lint]\n[tool.mypy]\n',
      'api/uv.lock': '',
      'api/tests/test_a.py': '',
      'core/Cargo.toml': '[workspace]\n',
      'core/a/Cargo.toml': '',
      'docs/requirements.txt': '',
      'java/pom.xml': '',
      'java/mvnw': '',
      'java/module/pom.xml': '',
      'net/All.sln': '',
      'net/Z.csproj': '',
      'tool/go.mod': '',
      'tool/Makefile': 'test:\n\tgo test\n',
    },
    {
      format: ['(cd api && uv run ruff format .)', '(cd core && cargo fmt --all)', '(cd tool && go fmt ./...)'],
      validation: [
        '(cd api && uv run ruff check .)',
        '(cd api && uv run mypy .)',
        '(cd api && uv run python -m pytest)',
        '(cd core && cargo test --workspace)',
        '(cd java && ./mvnw -B verify)',
        '(cd net && dotnet test All.sln)',
        '(cd tool && go vet ./...)',
        '(cd tool && go test ./...)',
      ],
    },
  ],
  'pip and pre-commit': [
    {
      'pyproject.toml': '[project]\n[project.optional-dependencies]\ndocs = []\ntest = []\n[tool.x]\ndev = 1\n',
      'requirements-dev.txt': '',
      'a_test.py': '',
      '.pre-commit-config.yaml': '',
    },
    {
      setup: expect.stringContaining(".venv/bin/pip install -r requirements-dev.txt -e '.[test]' pytest\n"),
      validation: ['.venv/bin/python -m pytest', expect.stringMatching(/pre-commit run --all-files$/)],
    },
  ],
  'a Makefile and a setup script': [
    { Makefile: 'lint := x\ncheck: all\n', 'package.json': '{}', '.propr/setup.sh': 'true' },
    { setup: null, validation: ['make check'] },
  ],
  'nothing that checks': [
    {
      'package.json': scripts({ test: 'echo "Error: no test specified"' }),
      '.husky/pre-commit': 'npx lint-staged',
      'b/package.json': '{,',
      'c/package.json': TESTED,
      'c/pnpm-workspace.yaml': 'packages: [',
    },
    {
      validation: [],
      notes: [/^b\/package.json was left out/, /^c\/.*pnpm-workspace.yaml/, /only staged/, /No checks/].map((text) =>
        expect.stringMatching(text),
      ),
    },
  ],
};

test.each(Object.entries(layouts))('init proposes for %s, also as saved on Windows', async (_, [files, expected]) => {
  expect(await proposed(files)).toMatchObject(expected);
  const windows = Object.entries(files).map(([path, text]) => [path, `\ufeff${text.replaceAll('\n', '\r\n')}`]);
  expect(await proposed(Object.fromEntries(windows))).toMatchObject(expected);
});

function quietly() {
  const spies = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockImplementation((_text, done?) => done?.() ?? true),
  );
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
}

test('init replaces a file only when told to, and writes through no link', async () => {
  quietly();
  const repo = makeRepository({ 'sub/go.mod': '' });
  const [path, elsewhere] = [join(repo, '.propr/workflow.yml'), tempDir()];
  await init(repo, { print: true });
  expect(existsSync(path)).toBe(false);
  writeFiles(repo, { '.propr/workflow.yml': 'mine' });
  await expect(init(repo, {})).rejects.toThrow(/exists.*--force/);
  expect(readFileSync(path, 'utf8')).toBe('mine');
  await init(join(repo, 'sub'), { force: true });
  expect(readFileSync(path, 'utf8')).toContain('go test');

  writeFiles(repo, { '.propr': null });
  symlinkSync(elsewhere, join(repo, '.propr'));
  await expect(init(repo, { force: true })).rejects.toThrow('is not a folder');
  await expect(init(elsewhere, {})).rejects.toThrow('name a git checkout');
});

test("what init wrote proves a change, whatever the project's folder is called", async () => {
  quietly();
  const repo = makeRepository({
    "-it's $(an) app/package.json": scripts({ test: 'test -f ../done' }),
    '.husky/pre-commit': 'test ! -f done\necho unreachable\n',
  });
  await init(repo, {});
  appendFileSync(join(repo, '.propr/workflow.yml'), 'limits: {max_repair_rounds: 0}');
  commitFiles(repo, {});
  const task = await (await testInstance()).run(repo, { command: 'touch done' });
  expect(task.proof.checks).toMatchObject([{ exitCode: 0 }, { exitCode: 1, output: '' }]);
});
