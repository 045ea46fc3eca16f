type Inputs = Record<string, string | undefined>;

const line = (...words: (string | undefined)[]) => words.filter(Boolean).join(' ');

function golangciLint({ version = 'latest', args }: Inputs): string {
  const module = `github.com/golangci/golangci-lint${version.startsWith('v1.') ? '' : '/v2'}/cmd/golangci-lint`;
  return `GOBIN=~/.local/bin go install ${module}@${version}\n${line('golangci-lint run', args)}`;
}

const ruff = ({ args = 'check', src }: Inputs) => `pip install ruff\n${line('ruff', args, src)}`;

/** The shell lines that well-known actions come down to. */
const KNOWN_ACTIONS: Record<string, (inputs: Inputs) => string | undefined> = {
  'golangci/golangci-lint-action': golangciLint,
  'pre-commit/action': ({ extra_args = '--all-files' }) => `pip install pre-commit\npre-commit run ${extra_args}`,
  'astral-sh/ruff-action': ruff,
  'chartboost/ruff-action': ruff,
  'psf/black': ({ options = '--check --diff', src = '.' }) => `pip install black\nblack ${options} ${src}`,
  'jakebailey/pyright-action': () => 'pip install pyright\npyright',
  'snok/install-poetry': () => 'pip install poetry',
  'abatilo/actions-poetry': () => 'pip install poetry',
  'pdm-project/setup-pdm': () => 'pip install pdm',
  'actions-rs/cargo': ({ command, args }) => line('cargo', command, args),
  'actions-rs/clippy-check': ({ args }) => line('cargo clippy', args),
  'gradle/gradle-build-action': (inputs) => inputs.arguments && `./gradlew ${inputs.arguments}`,
  'nick-fields/retry': ({ command }) => command,
  'coactions/setup-xvfb': ({ run }) => run,
};

export function scriptOfAction(name: string, inputs: Inputs): string | undefined {
  return Object.hasOwn(KNOWN_ACTIONS, name) ? KNOWN_ACTIONS[name]?.(inputs) : undefined;
}

/** The steps after it work on files that are not the repository's. */
export function bringsOtherFiles(name: string, inputs: Inputs): boolean {
  return (
    name === 'actions/download-artifact' || (name === 'actions/checkout' && /^[\w.-]+\//.test(inputs.repository ?? ''))
  );
}
