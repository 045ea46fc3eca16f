const json = (value: object) => JSON.stringify(value, null, 2);
export const scripts = (scripts: object, more = {}) => json({ scripts, ...more });
const TESTED = scripts({ test: 'vitest' });

export interface Sample {
  files: Record<string, string>;
  /** Each as `kind: command`. */
  commands: string[];
  /** The start of the reason, by command or file. */
  leftOut?: Record<string, string>;
}

const ACTIONS = `on: [push, pull_request]
env:
  MODE: strict
  UPLOAD_KEY: \${{ secrets.UPLOAD_KEY }}
jobs:
  test:
    runs-on: \${{ matrix.os }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-latest]
        flavour: [nightly, stable]
    defaults: {run: {working-directory: app}}
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get install libfoo
      - run: |
          npm ci
          npm run lint:check
      - run: npm test -- --flavour \${{ matrix.flavour }} --os \${{ matrix.os }}
      - run: npm run test:windows
        if: runner.os == 'Windows'
      - run: npm run test:cloud
        env: {TOKEN: '\${{ secrets.CLOUD }}'}
      - run: ./check.sh "$UPLOAD_KEY"
      - run: npm run ship
      - run: npm run lint
  mac:
    runs-on: macos-14
    steps: [{run: make test-mac}]
  staging:
    runs-on: ubuntu-latest
    environment: staging
    steps: [{run: make smoke-test}]
`;

const job = (steps: string, on = 'pull_request') =>
  `on: ${on}\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n${steps.replace(/^/gm, '      ')}\n`;

/** A made-up repository for each source of setup. */
export const samples: Record<string, Sample> = {
  'GitHub Actions': {
    files: {
      '.github/workflows/ci.yml': ACTIONS,
      '.github/workflows/nightly.yml': job('- run: make slow-test', 'schedule'),
      '.github/workflows/tag.yml': job('- run: make tag-test', '{push: {tags: ["*"]}}'),
      'app/package.json': scripts({
        test: 'vitest',
        lint: 'biome lint --write',
        'lint:check': 'biome lint',
        ship: 'npm run test && npm publish',
      }),
    },
    commands: [
      'setup: (cd app && MODE=strict npm ci)',
      'lint: (cd app && MODE=strict npm run lint:check)',
      'test: (cd app && MODE=strict npm test -- --flavour stable --os ubuntu-latest)',
    ],
    leftOut: {
      'sudo apt-get install libfoo': 'It needs root',
      'npm run test:cloud': 'It names a secret',
      './check.sh "$UPLOAD_KEY"': 'It names a secret',
      'npm run ship': 'It deploys or publishes',
      'npm run lint': 'It rewrites files',
      'make smoke-test': 'Its job runs in a deployment environment',
    },
  },
  'Gitea Actions, with a block that changes its shell': {
    files: { '.gitea/workflows/ci.yaml': job('- run: |\n    mkdir out\n    cd out\n    cmake ..\n    ctest') },
    commands: ['test: (\nmkdir out\ncd out\ncmake ..\nctest\n)'],
  },
  'a called workflow, a composite action and a well-known one': {
    files: {
      '.github/workflows/pr.yml':
        'on: pull_request\njobs:\n  call:\n    uses: ./.github/workflows/go.yml\n    with: {tags: unit}\n',
      '.github/workflows/go.yml': job(
        `- uses: ./.github/actions/prepare\n- uses: golangci/golangci-lint-action@v8\n- run: go test -tags \${{ inputs.tags }} ./...`,
        '{workflow_call: {inputs: {tags: {default: all}}}}',
      ),
      '.github/actions/prepare/action.yml':
        'runs:\n  using: composite\n  steps:\n    - {run: go mod download, shell: bash}\n',
    },
    commands: [
      'setup: go mod download',
      'setup: GOBIN=~/.local/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@latest',
      'lint: golangci-lint run',
      'test: go test -tags unit ./...',
    ],
  },
  'a job that goes on to test a variant, and one that installs through an action': {
    files: {
      '.github/workflows/ci.yml': job(
        '- uses: some/install@v1\n- run: pnpm test\n- run: pnpm add react@17\n- run: pnpm test:old',
      ),
      'package.json': scripts({ test: 'vitest' }, { devDependencies: { vitest: '1' } }),
      'pnpm-lock.yaml': '',
    },
    commands: ['setup: pnpm install --frozen-lockfile', 'test: pnpm test'],
    leftOut: { 'pnpm add react@17': 'It changes the dependencies' },
  },
  'GitLab CI': {
    files: {
      '.gitlab-ci.yml': `include: [{local: /ci/base.yml}]
variables: {LEVEL: "2"}
unit:
  extends: .rust
  script: [!reference [.lint, script], cargo test, 'curl -H "$API_TOKEN" example.com']
  rules: [{if: $CI_PIPELINE_SOURCE == "merge_request_event"}]
on-tags: {script: cargo test --release, only: [tags]}
by-hand: {script: cargo test --ignored, when: manual}
pages: {stage: deploy, script: ./push-site.sh}
`,
      'ci/base.yml': '.rust: {before_script: [cargo fetch]}\n.lint: {script: [cargo clippy]}\n',
    },
    commands: ['setup: LEVEL=2 cargo fetch', 'lint: LEVEL=2 cargo clippy', 'test: LEVEL=2 cargo test'],
    leftOut: { 'curl -H "$API_TOKEN" example.com': 'It names a secret', './push-site.sh': 'It deploys' },
  },
  "Copilot's setup steps": {
    files: {
      '.github/workflows/copilot-setup-steps.yml': job(
        '- run: npm ci --include=optional\n- run: ./scripts/seed.sh',
        'workflow_dispatch',
      ),
      '.github/workflows/ci.yml': job('- run: npm install\n- run: npm test'),
      'package.json': TESTED,
    },
    commands: ['setup: npm ci --include=optional', 'setup: ./scripts/seed.sh', 'test: npm test'],
  },
  'a devcontainer': {
    files: {
      '.devcontainer/devcontainer.json': `{
  // For contributors.
  "onCreateCommand": ["sh", "tools/get ready.sh"],
  "postCreateCommand": {"packages": "yarn install", "login": "login \${localEnv:USER}"},
  "postStartCommand": "yarn dev",
}`,
      'package.json': TESTED,
      'yarn.lock': '',
    },
    commands: ["setup: sh 'tools/get ready.sh'", 'setup: yarn install', 'test: yarn run test'],
    leftOut: Object.fromEntries([[`login \${localEnv:USER}`, "It uses a value from the developer's own machine"]]),
  },
  'a step that repeats with other variables, and uploads in a test job': {
    files: {
      '.github/workflows/ci.yml': `on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - {run: sh test.sh, env: {SUITE: unit}}
      - {run: sh test.sh, env: {SUITE: integration}}
      - run: rsync -a dist/ me@example.invalid:/www
      - run: curl -X POST https://example.invalid/hook
  again:
    runs-on: ubuntu-latest
    steps: [{run: sh test.sh, env: {TZ: UTC}}]
`,
    },
    commands: ['test: SUITE=unit sh test.sh', 'test: SUITE=integration sh test.sh'],
    leftOut: {
      'TZ=UTC sh test.sh': 'It repeats a check',
      'rsync -a dist/ me@example.invalid:/www': 'It deploys',
      'curl -X POST https://example.invalid/hook': 'It deploys',
    },
  },
  'npm, with fixtures and a formatter that only checks': {
    files: {
      'package.json': scripts(
        { test: 'jest', lint: 'eslint --fix .', format: 'prettier --check .', build: 'tsc --watch' },
        { devDependencies: { jest: '29' } },
      ),
      'package-lock.json': '',
      'test/fixtures/app/package.json': TESTED,
    },
    commands: ['setup: npm ci', 'lint: npm run format', 'test: npm run test'],
    leftOut: { 'npm run build': 'It watches', 'npm run lint': 'It rewrites files' },
  },
  'a pnpm workspace, and a site outside it': {
    files: {
      'package.json': '{}',
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': 'packages:\n  - ./packages/*\n',
      'packages/a/package.json': TESTED,
      'site/package.json': scripts({ build: 'vite build' }, { packageManager: 'yarn@4.1.0' }),
      'site/yarn.lock': '',
    },
    commands: [
      'setup: pnpm install --frozen-lockfile',
      'setup: (cd site && yarn install --immutable)',
      'test: pnpm -r --if-present run test',
      'build: (cd site && yarn run build)',
    ],
  },
  'several languages in subfolders': {
    files: {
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
    commands: [
      'setup: (cd api && uv sync --locked --all-extras)',
      'setup: (cd core && cargo fetch)',
      'setup: (cd tool && go mod download)',
      'lint: (cd api && uv run ruff check .)',
      'lint: (cd api && uv run mypy .)',
      'test: (cd api && uv run python -m pytest)',
      'test: (cd core && cargo test --workspace)',
      'test: (cd java && ./mvnw -B verify)',
      'test: (cd net && dotnet test All.sln)',
      'lint: (cd tool && go vet ./...)',
      'test: (cd tool && go test ./...)',
    ],
  },
  pip: {
    files: {
      'pyproject.toml': '[project]\n[project.optional-dependencies]\ndocs = []\ntest = []\n',
      'requirements-dev.txt': '',
      'a_test.py': '',
    },
    commands: [
      "setup: python3 -m venv .venv && echo '*' > .venv/.gitignore",
      "setup: .venv/bin/pip install -r requirements-dev.txt -e '.[test]' pytest",
      'test: .venv/bin/python -m pytest',
    ],
  },
  'plain Python': {
    files: { 'sum.py': '', 'tests/test_sum.py': 'import unittest\n' },
    commands: ['test: python3 -m unittest discover -s tests'],
  },
  'CMake, beside a Makefile that runs a demo': {
    files: {
      'CMakeLists.txt': 'project(a C)\noption(A_BUILD_TESTS "Build the tests" OFF)\n',
      'lib/CMakeLists.txt': 'project(lib)\n',
      Makefile: 'test: demo\n\t./demo\n',
    },
    commands: [
      'build: cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build --parallel 4',
      'test: ctest --test-dir build --output-on-failure --no-tests=error',
    ],
  },
  Meson: {
    files: { 'meson.build': "project('a', 'c')\n" },
    commands: ['build: meson setup builddir', 'test: meson test -C builddir --print-errorlogs'],
  },
  'a Makefile': {
    files: { Makefile: 'lint := x\ncheck: all\n', 'package.json': '{}' },
    commands: ['test: make check'],
  },
  'files that cannot be read, beside one that can': {
    files: {
      '.github/workflows/bad.yml': 'on: [',
      '.github/workflows/off.yml': '# on: push\n',
      '.gitlab-ci.yml': '- a list',
      '.devcontainer.json': '{"postCreateCommand": 7}',
      '.husky/pre-commit': 'npx lint-staged',
      'package.json': scripts({ test: 'echo "Error: no test specified"' }),
      'b/package.json': '{,',
      'c/pyproject.toml': 'a\0b',
      'd/package.json': TESTED,
    },
    commands: ['test: (cd d && npm run test)'],
    leftOut: {
      '.github/workflows/bad.yml': 'The file cannot be read',
      '.gitlab-ci.yml': 'The file cannot be read',
      '.devcontainer.json': 'The file cannot be read',
      'b/package.json': 'The file cannot be read',
      'c/pyproject.toml': 'The file cannot be read: it is not UTF-8 text',
      '.husky/pre-commit': 'It looks only at some of the files',
    },
  },
};
