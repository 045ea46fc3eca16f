/** What is known about a tool. Only this table and mise's own registry decide where a download comes from. */
export interface Tool {
  /** Prints the version that the sandbox finds by default. */
  versionCommand: string;
  /** How many leading numbers name a release line: 1 for Node 22, 2 for Python 3.12. */
  lineLength: 1 | 2;
  /** The makers' own packages on npm. The first that has the version is installed. */
  npm?: string[];
  /** The package on conda-forge, for hosts that cannot reach the makers' site. */
  conda?: string;
  /** Files at a repository's root, and words in its commands, that show that it is built with the tool. */
  manifests?: string[];
  commands?: RegExp;
  /** A host's version manager would obey the repository's file and fail. This variable holds it to its default. */
  shim?: { variable: string; command: string };
}

const shimOf = (manager: string) => ({
  variable: `${manager.toUpperCase()}_VERSION`,
  command: `${manager} version-name`,
});
const word = (names: string) => new RegExp(`(?<![\\w./-])(${names})(?![\\w./-])`);

const TOOLS: Record<string, Tool> = {
  node: {
    versionCommand: 'node --version',
    lineLength: 1,
    conda: 'nodejs',
    manifests: ['package.json'],
    commands: word('node|npm|npx|pnpm|yarn'),
    shim: shimOf('nodenv'),
  },
  npm: { versionCommand: 'npm --version', lineLength: 1, npm: ['npm'] },
  pnpm: { versionCommand: 'pnpm --version', lineLength: 1, npm: ['pnpm'], commands: word('pnpm|pnpx') },
  yarn: { versionCommand: 'yarn --version', lineLength: 1, npm: ['@yarnpkg/cli-dist', 'yarn'], commands: word('yarn') },
  bun: { versionCommand: 'bun --version', lineLength: 1, npm: ['bun'], commands: word('bunx?') },
  deno: {
    versionCommand: 'deno --version',
    lineLength: 1,
    npm: ['deno'],
    conda: 'deno',
    commands: word('deno'),
  },
  python: {
    versionCommand: 'python3 --version',
    lineLength: 2,
    conda: 'python',
    manifests: ['pyproject.toml', 'setup.py', 'requirements.txt'],
    commands: word('python3?|pip3?|pytest|tox|nox|uv|poetry'),
    shim: shimOf('pyenv'),
  },
  uv: { versionCommand: 'uv --version', lineLength: 2, conda: 'uv', commands: word('uvx?') },
  go: {
    versionCommand: 'go version',
    lineLength: 2,
    conda: 'go-nocgo',
    manifests: ['go.mod'],
    commands: word('go'),
    shim: shimOf('goenv'),
  },
  rust: {
    versionCommand: 'rustc --version',
    lineLength: 2,
    conda: 'rust',
    manifests: ['Cargo.toml'],
    commands: word('cargo|rustc'),
    shim: { variable: 'RUSTUP_TOOLCHAIN', command: 'rustup default' },
  },
  ruby: {
    versionCommand: 'ruby --version',
    lineLength: 2,
    conda: 'ruby',
    manifests: ['Gemfile'],
    commands: word('ruby|bundle|rake'),
    shim: shimOf('rbenv'),
  },
  java: {
    versionCommand: `java -version 2>&1 | sed -n 's/.* version "\\(1\\.\\)\\?//p'`,
    lineLength: 1,
    conda: 'openjdk',
    manifests: ['pom.xml', 'build.gradle', 'build.gradle.kts'],
    commands: /\b(java|mvnw?|gradlew?)\b/,
  },
};

const ALIASES = new Map([
  ['nodejs', 'node'],
  ['golang', 'go'],
]);

export const PACKAGE_MANAGERS = ['npm', 'pnpm', 'yarn', 'bun'];
export const MANIFESTS = Object.values(TOOLS).flatMap(({ manifests = [] }) => manifests);

/** Null for a name that chooses its own source, such as `github:owner/repo`. */
export function toolName(written: string): string | null {
  const name = written.toLowerCase().replace(/^core:/, '');
  return /^[a-z][a-z\d-]{0,39}$/.test(name) ? (ALIASES.get(name) ?? name) : null;
}

/** A tool outside the table is left to mise's registry. */
export function toolNamed(name: string): Tool {
  return (Object.hasOwn(TOOLS, name) && TOOLS[name]) || { versionCommand: `${name} --version`, lineLength: 1 };
}
