import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PullwrightError } from '../../../src/contract/index.js';
import { matchesPaths, readWorkflow } from '../../../src/domain/repo-config/index.js';
import { packagePath } from '../../../src/platform/config/index.js';

function read(workflow: string | Buffer | null, others: Record<string, string> = {}) {
  const files = new Map(Object.entries({ '.propr/workflow.yml': workflow, ...others }));
  return readWorkflow(async (path, maxBytes) => {
    const content = files.get(path) ?? null;
    if (content !== null && content.length > maxBytes) throw new PullwrightError('too_large', 'Too large.');
    return content === null ? null : Buffer.from(content);
  });
}

const EVERY_KEY = `# Rules
hooks:
  after_create: |
    npm ci
    npm run build
  before_run: ""
  after_run: echo after
  before_remove: true
  timeout_ms: 1000
instructions: ./docs/agents.md
validation:
  - npm test
  - false
test_reports: ["build/**/*.xml"]
env: {VERSION: 1.10, PIN: 007, DEBUG: True, EMPTY: , URL: "postgres://localhost/test"}
lfs: [fixtures]
sign_off: true
format: [npm run format]
fix_ci: yes
update_branch: true
network: {mode: Restricted, allow: [api.example.com, "*.example.org"]}
limits: {max_parallel_tasks: 2, max_cost_usd: 2.5, max_repair_rounds: 0, check_timeout_ms: 86400000}
protected_paths: [".github/workflows/**"]
auto_merge: {enabled: true, method: rebase, protected_paths: ["infra/**"]}
previews: {types: [image]}
`;

describe('readWorkflow', () => {
  test.for([
    ['a clean file', (text: string) => text],
    ['a file saved on Windows', (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
  ] as const)('reads every key of %s', async ([, save]) => {
    const others = { 'docs/agents.md': save('Be brief.\n'), '.propr/setup.sh': save('a\nb\n') };
    expect(await read(save(EVERY_KEY), others)).toEqual({
      hooks: {
        afterCreate: 'npm ci\nnpm run build\n',
        beforeRun: null,
        afterRun: 'echo after',
        beforeRemove: 'true',
        timeoutMs: 1000,
      },
      setupScript: 'a\nb\n',
      instructions: 'Be brief.\n',
      validation: ['npm test', 'false'],
      listsValidation: true,
      inferred: null,
      testReports: ['build/**/*.xml'],
      env: { VERSION: '1.10', PIN: '007', DEBUG: 'True', EMPTY: '', URL: 'postgres://localhost/test' },
      lfs: ['fixtures'],
      signOff: true,
      format: ['npm run format'],
      fixCi: true,
      updateBranch: true,
      network: { mode: 'restricted', allow: ['api.example.com', '*.example.org'] },
      limits: { maxParallelTasks: 2, maxCostUsd: 2.5, maxRepairRounds: 0, checkTimeoutMs: 86_400_000 },
      protectedPaths: ['.github/workflows/**'],
      autoMerge: { enabled: true, method: 'rebase', protectedPaths: ['infra/**'] },
      previews: { types: ['image'], instructions: null },
    });
  });

  test.for([null, '', '# nothing yet\n', '---\n', 'hooks:\nvalidation:\nlimits: {max_cost_usd: 0}'])(
    'gives the defaults for %j',
    async (text) => {
      expect(await read(text)).toMatchObject({
        hooks: { afterCreate: null, timeoutMs: 600_000 },
        validation: [],
        network: { mode: null, allow: [] },
        limits: { maxParallelTasks: null, maxCostUsd: null, maxRepairRounds: 2, checkTimeoutMs: 3_600_000 },
        previews: null,
      });
    },
  );

  test("accepts the manual's example", async () => {
    const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(packagePath('docs/using/workflow.md'), 'utf8')) ?? [];
    expect((await read(example, { 'docs/agents.md': '' })).validation).toEqual(['npm test']);
  });

  test.for([
    ['\nvalidaton: []', 'line 2: unknown key "validaton"; the nearest known key is "validation"'],
    ['hooks:\n  Before_Run: x', 'line 2: unknown key "hooks.Before_Run"; the nearest known key is "hooks.before_run"'],
    ['__proto__: {fix_ci: true}', 'line 1: unknown key "__proto__"'],
    ['fix_ci: true\n\nfix_ci: false', 'line 3: the key "fix_ci" is a duplicate'],
    ['network:\n  mode: closed', 'line 2: network.mode must be one of open, restricted'],
    ['network:\n  allow:\n    - a.test\n    - "*.com"', 'line 4: network.allow (item 2)'],
    ['hooks: {timeout_ms: 600001}', 'line 1: hooks.timeout_ms must be a whole number from 1 to 600000'],
    ['limits:\n  max_cost_usd: -1', 'line 2: limits.max_cost_usd must be'],
    ['limits:\n  max_cost_usd: 2,50', 'line 2: limits.max_cost_usd must be'],
    ['limits:\n  max_parallel_tasks: 0', 'line 2: limits.max_parallel_tasks must be'],
    ['fix_ci: perhaps', 'line 1: fix_ci must be true or false'],
    ['validation: npm test', 'line 1: validation must be a list'],
    ['validation:\n  - echo a: b', 'line 2: validation (item 1) must be shell text; quote it'],
    ['validation:\n  - ! grep TODO src', 'line 2: YAML drops a leading "!"'],
    [`validation: [${'a,'.repeat(101)}]`, 'at most 100 commands'],
    ['protected_paths: ["!docs"]', 'line 1: protected_paths (item 1)'],
    ['- npm test', 'line 1: the file must be a mapping'],
    ['hooks:\n\tafter_run: x', 'line 2: this is not valid YAML'],
    ['fix_ci: true\n---\nfix_ci: false', 'line 2: a second document'],
    ['\ninstructions: ../secret', 'line 2: instructions must be the relative path'],
    ['instructions: /etc/passwd', 'line 1: instructions must be the relative path'],
    ['\ninstructions: absent.md', 'line 2: instructions names absent.md, which is not a file on the base branch'],
    ['a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]', 'line 2: YAML aliases are not allowed'],
    [`previews: ${'['.repeat(100_000)}`, 'nested more than 20 levels'],
    [`previews:\n ${'- '.repeat(60_000)}`, 'nested more than 20 levels'],
    [`# ${'x'.repeat(128 * 1024)}`, 'larger than 128 KiB'],
    [Buffer.from('fix_ci: true', 'utf16le'), 'save it as UTF-8'],
  ] as const)('refuses bad input %#', async ([text, problem]) => {
    const error = await read(text).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'invalid_workflow', message: expect.stringContaining(problem) });
    expect(error.message).toMatch(/^Invalid \.propr\/workflow\.yml: /);
  });

  test('does not silently ignore rules in workflow.yaml', async () => {
    await expect(read(null, { '.propr/workflow.yaml': 'validation: [npm test]' })).rejects.toThrow('rename the file');
  });

  test('either reads a damaged file or refuses it with a line', async () => {
    const edit = fc.tuple(
      fc.nat(EVERY_KEY.length),
      fc.nat(20),
      fc.string({ unit: fc.constantFrom(...':-[]{}&*!?|"\n #a') }),
    );
    await fc.assert(
      fc.asyncProperty(edit, async ([at, length, inserted]) => {
        const text = EVERY_KEY.slice(0, at) + inserted + EVERY_KEY.slice(at + length);
        const outcome = await read(text, { 'docs/agents.md': '' }).then(
          () => 'read',
          (error) => `${error.code} ${error.message}`,
        );
        expect(outcome).toMatch(/^(read$|invalid_workflow Invalid \S+ line \d+: )/);
      }),
      { numRuns: 300 },
    );
  });
});

test.for([
  ['.github/workflows/**', ['.github/workflows/ci.yml', '.github/workflows/a/.b'], ['.github/dependabot.yml']],
  ['infra', ['infra', 'infra/a.tf', 'apps/infra/a.tf'], ['infrastructure/a.tf']],
  ['infra/', ['infra/.env', 'infra/line\nbreak'], ['infra.md']],
  ['/Makefile', ['Makefile'], ['sub/Makefile']],
  ['./docs/*.md', ['docs/a.md', 'docs/.a.md'], ['docs/sub/a.md', 'sub/docs/a.md']],
  ['*.{pem,key}', ['a.pem', '.certs/.b.key'], ['a.pem.txt']],
  ['app/(admin)/[id]', ['app/(admin)/[id]/page.tsx'], ['app/admin/[id]/page.tsx']],
] as const)('matchesPaths reads %s', ([glob, matching, others]) => {
  expect([...matching, ...others].filter(matchesPaths([glob]))).toEqual(matching);
});

describe('commands that YAML would change', () => {
  test.for([
    [
      'validation:\n  - npm run lint\n    npm test\n',
      /line 2: validation \(item 1\) .*"npm run lint npm test".*"\|".*">-"/,
    ],
    ['format:\n  - ok\n  - ./lint.sh --all\n    ./test.sh\n', /line 3: format \(item 2\) has lines that YAML joins/],
    ['validation:\n  - "mytool a\n    mytool b"\n', /YAML joins/],
    ['validation:\n  - ruff check .\r\n    CI=1 pytest -q\r\n', /YAML joins/],
    ['hooks:\n  after_create:\n    npm ci\n    npm run build\n', /line 3: hooks.after_create has lines/],
    ['validation:\n  - npm test \\\n    --silent\n', /"\\" at the end of a line/],
    ['validation:\n  - npm test -- --grep #smoke\n', /write npm test -- --grep '#smoke'; .* --grep {2}# smoke/],
    ['hooks:\n  before_run: echo "issue # 5"\n', /hooks.before_run is cut by YAML.* "echo \\"issue # 5\\""/],
    ['env: {1ST: a}\n', /env.1ST is not a variable's name/],
    ['env: {A: [1]}\n', /env.A must be text/],
    ['limits: {check_timeout_ms: 86400001}\n', /check_timeout_ms must be a whole number from 1 to 86400000/],
  ] as const)('refuses %j', async ([text, message]) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  test.for([
    ['npm test --\n    --reporter dot', 'npm test -- --reporter dot'],
    ['pytest -q\n    tests/a.py\n    tests/b.py', 'pytest -q tests/a.py tests/b.py'],
    ['npx eslint\n    src\n    test', 'npx eslint src test'],
    ['npm run lint &&\n    npm test', 'npm run lint && npm test'],
    ['npm run lint\n    && npm test', 'npm run lint && npm test'],
    ['NODE_ENV=test\n    npm test', 'NODE_ENV=test npm test'],
    ['uv run\n    pytest', 'uv run pytest'],
    ['go test\n    ./...', 'go test ./...'],
    ['npm test  # a comment', 'npm test'],
    ['npm test # a comment', 'npm test'],
    ["npm test -- --grep '#smoke'", "npm test -- --grep '#smoke'"],
    ['|\n    npm run lint\n    npm test', 'npm run lint\nnpm test\n'],
    ['>-\n    c8\n    npm test', 'c8 npm test'],
  ])('accepts %j', async ([written, command]) => {
    expect((await read(`validation:\n  - ${written}\n`)).validation).toEqual([command]);
  });
});
