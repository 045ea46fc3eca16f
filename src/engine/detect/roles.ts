import { posix } from 'node:path';
import type { Words } from './shell.js';

/** What a command is for. Of several in one script, the one that is listed first decides. */
const ROLES = [
  'publish',
  /** It changes the project's dependencies or sources, to test a variant. */
  'alter',
  /** It needs root, or a container engine. */
  'system',
  /** It looks only at what differs from another commit, or at what is staged. */
  'partial',
  'watch',
  'test',
  'lint',
  'build',
  /** A formatter that writes. */
  'write',
  /** A benchmark, an audit or a report: its result is not about the change alone. */
  'measure',
  'install',
  'unknown',
  /** It only prints, or provides what the sandbox already has. */
  'noise',
] as const;
export type Role = (typeof ROLES)[number];

export const strongest = (roles: Role[]): Role => ROLES.find((role) => roles.includes(role)) ?? 'noise';

const start = (alternatives: string) => new RegExp(`^(${alternatives.replace(/\s*\n\s*/g, '|')})( |$)`);

const WRAPPER = start(`env|cross-env|time|nice|xvfb-run|timeout \\S+|c8|nyc|dotenv|npx|bunx|pnpx|uvx|pipx run
  (npm|pnpm|yarn|bundle) (exec|dlx)|bun x|(uv|poetry|pdm|pipenv|hatch) run|coverage run|python[\\d.]* -m|(ba)?sh`);
const OPTION_WITH_VALUE = /^(--(group|extra|with|python|package|project|directory|reporter|source|include)|-p)$/;

/** Without the programs that only start another one, such as `npx` and `uv run`. */
export function unwrapped(words: Words): Words {
  const [first = '', ...others] = words;
  // A tool of the project's is the same tool by whatever path it is called.
  const named = [/(^|\/)\.?bin\/[^/]+$/.test(first) ? posix.basename(first) : first, ...others];
  const wrapper = WRAPPER.exec(named.join(' '))?.[1];
  if (!wrapper) return named;
  const rest = named.slice(wrapper.split(' ').length);
  const isOwn = (word: string, index: number) => /^-|^\w+=/.test(word) || OPTION_WITH_VALUE.test(rest[index - 1] ?? '');
  const program = rest.findIndex((word, index) => !isOwn(word, index));
  return program < 0 ? named : unwrapped(rest.slice(program));
}

const MANAGER = 'npm|pnpm|yarn|bun';
const FLAGS = '( -\\S+)*';
const CHECKS_ONLY = / (--check|--diff|--check-only|--dry-run|--verify-no-changes|--check-formatted)( |$)/;
const FORMATS = start(
  `black|isort|ruff format|cargo( \\+\\S+)? fmt|go fmt|mix format|dotnet format|deno fmt|dprint fmt`,
);

/** The first that matches decides. */
const RULES: [Role, RegExp][] = [
  ['noise', /^\S+ (--version|-version|version|--help)$|^(node|npm|pnpm|yarn|bun|ruby|php) -v$|^python\S* -VV?$/],
  [
    'publish',
    start(`(${MANAGER}|yarn npm|cargo|poetry|uv|flit|hatch|pdm|jsr|deno|lerna|changeset|vsce|pkg-pr-new)( \\S+)* publish
      (git|docker|gem|helm|podman|dotnet nuget)( \\S+)* push|git (commit|tag)|docker login|twine upload|np|release-it
      semantic-release|goreleaser( release)?|gh|glab|gh-pages|aws|gcloud|gsutil|az|kubectl|scp|ssh|vercel|netlify|surge
      fly(ctl)?|heroku|chromatic|codecov|coveralls|nx-cloud|(terraform|tofu) (apply|destroy)|pulumi up
      sftp|rsync( \\S+)* [\\w@.-]+:\\S*
      curl(?!.*(localhost|127\\.0\\.0\\.1))( \\S+)* (-X ?(POST|PUT|PATCH|DELETE)|-[dFT]|--(data|form|upload-file|json)\\S*)
      helm (install|upgrade)|ansible-playbook|mkdocs gh-deploy
      (wrangler|firebase|serverless|sls|cdk|sam|docusaurus|(\\./)?(mvnw?|gradlew?))( \\S+)* (deploy|publish)\\w*`),
  ],
  ['system', start('sudo|apt(-get)?|apk|yum|dnf|brew|choco|snap|docker(-compose)?|podman|systemctl|service')],
  ['system', /^playwright install.*-deps/],
  [
    'noise',
    start(`corepack|nvm|fnm|rustup|(npm|pnpm) (i|install|add)(?=.* -(-global|\\w*g))${FLAGS}( (corepack|${MANAGER})(@\\S+)?)+${FLAGS}$
      (${MANAGER}|git) (config|ls|list|info|why|cache|store|status|log|show|rev-parse|fetch|submodule)|pip3? (list|freeze)
      go env|echo|printf|ls|cat|pwd|env|printenv|which|type|uname|date|jq|tree|du|df|head|tail|tee|true|set|sleep|nproc
      cd|pushd|popd|export|source|\\.|exit|\\[|uv python`),
  ],
  ['install', /^(npm|pnpm|bun) (i|install|add)( .*)? (-g|--global|--no-save)( |$)|^yarn global add /],
  [
    'alter',
    start(`(${MANAGER})${FLAGS} (add|remove|up|update|upgrade|link)|(npm|pnpm|bun) (i|install)${FLAGS} [^-]\\S*
      sed( \\S+)* -i\\S*|git (clone|checkout|apply|reset)|patch|cargo (update|generate-lockfile)|npm pkg (set|delete)`),
  ],
  [
    'install',
    start(`(${MANAGER})( -\\S+( [^- ]\\S*)?)* (ci|i|install|clean-install)|yarn${FLAGS}$|(uv )?pip3? install|pipx install
      uv (sync|venv|tool install)|venv|virtualenv|(poetry|pdm|pipenv) (install|sync)|go (mod download|install|get)
      cargo (fetch|install)|bundle( install| config|$)|gem install|composer (install|update)|mix (deps\\.get|local\\.\\w+)
      dotnet (tool )?restore|deno (install|cache)|(playwright|cypress|pre-commit) install(-hooks)?|(dart|flutter) pub get`),
  ],
  [
    'partial',
    /^(nx affected|lint-staged|pretty-quick|commitlint|changeset status)\b| --(staged|affected|since|changed)\b/,
  ],
  ['watch', / --watch(All)?( |$)|^(nodemon|vitest watch)( |$)/],
  ['measure', start(`(${MANAGER}|cargo|composer) (audit|outdated|bench|miri)|pip-audit|size-limit|lcov|genhtml|gcovr`)],
  ['measure', start('coverage (report|xml|html|lcov|combine)|deno coverage|go tool cover')],
  [
    'write',
    /^(prettier|eslint|biome|xo|standard|stylelint|oxlint|ruff|gofmt|goimports)\b.* (--write|-w|--fix|--apply)( |$)/,
  ],
  ['write', /^clang-format\b.* -i( |$)|^rubocop\b.* (-a|-A|--auto-?correct\S*)( |$)/],
  [
    'test',
    start(`jest|vitest|mocha|_mocha|ava|tap|tape|uvu|jasmine|karma|borp|(node|tsx)( \\S+)* --test|pytest|unittest|nose2
      ctest|rspec|phpunit|pest|bats|gotestsum|cypress run|cargo( \\+\\S+)? (test|nextest)|\\S*manage\\.py test
      (go|bun|deno|dotnet|mix|meson|swift|dart|flutter|playwright|bazel|hatch|zig build) test|make( \\S+)* (dist)?check
      (\\./)?mvnw?( \\S+)* (test|verify|install|package)|(\\./)?gradlew?( \\S+)* (test|check|build)`),
  ],
  [
    'lint',
    start(`eslint|prettier|biome|xo|standard|stylelint|oxlint|knip|tsd|publint|attw|flow|tsc( \\S+)* --noEmit|ruff|flake8
      pylint|mypy|pyright|pre-commit run|golangci-lint|staticcheck|go vet|gofmt|cargo( \\+\\S+)? (clippy|check)|rubocop
      phpstan|shellcheck|deno (lint|check)|git diff( \\S+)* --(exit-code|quiet)`),
  ],
  [
    'build',
    start(`tsc|tsup|rollup|webpack|esbuild|unbuild|(vite|next|go|cargo|dotnet|swift|uv) build|cmake|meson|ninja|autoreconf
      \\./(configure|autogen\\.sh|bootstrap(\\.sh)?)|gcc|g\\+\\+|cc|clang|(${MANAGER}) pack|build`),
  ],
];

/** By the program and its arguments alone. */
export function roleOfCommand(words: Words): Role {
  const line = unwrapped(words).join(' ').slice(0, 500);
  if (line === '') return 'noise';
  if (FORMATS.test(line)) return CHECKS_ONLY.test(line) ? 'lint' : 'write';
  return RULES.find(([, pattern]) => pattern.test(line))?.[0] ?? 'unknown';
}

const word = (alternatives: string) => new RegExp(`(?<![a-z])(${alternatives})(?![a-z])`);

const NAMES: [Role, RegExp][] = [
  ['measure', word('bench(marks?)?|perf(ormance)?|fuzz(ing|ers?)?|valgrind|miri|codeql|audit|outdated|size')],
  ['lint', word('(es)?lint(ers?|ing)?|typecheck|types?|typing|style|format(ting)?|fmt|prettier|clippy|vet')],
  ['test', word('[a-z]*tests?|testing|specs?|e2e|unit|coverage|cov')],
  ['publish', word('deploy(ment)?|publish|release|upload|preview')],
  ['write', word('(auto)?fix')],
  ['build', word('build|compile|generate|codegen')],
  ['install', word('install|setup|bootstrap|deps|dependencies')],
  ['lint', word('checks?|verify|validate')],
  ['test', word('ci|tox|nox')],
];

/** By what a script, a target, a step or a job is called. */
export function roleOfName(name: string): Role {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  return NAMES.find(([, pattern]) => pattern.test(words))?.[0] ?? 'unknown';
}

export const namesPublishing = (name: string) => /^(\S*\/)?(deploy|publish|release)(?![a-z])/i.test(name);
