import semver from 'semver';
import { toolNamed } from './catalog.js';
import type { SourceKind } from './variables.js';

/** A place that has versions of a tool, as shell scripts for the installer's sandbox. */
export interface Source {
  kind: SourceKind;
  /** How messages call it. */
  name: string;
  /** Prints the releases that it has. */
  list: string;
  /** Installs the release `$1` into the folder `$2`. Prints `path=` before each folder for the PATH, and maybe
   * `node=` before the versions of Node that it runs on, or `java=` before its JAVA_HOME. */
  install: string;
  /** Null for a name that is no plain release. */
  versionOf(release: string): string | null;
}

/** Fetched at the first need, since it is larger than all the rest of the package. */
export const MISE = { name: `@jdxcode/mise-linux-${process.arch}`, version: '2026.9.15' };

export const DOWNLOAD_HOSTS = [
  ...['nodejs.org', 'dl.google.com', 'go.dev', 'static.rust-lang.org', 'sh.rustup.rs', 'conda.anaconda.org'],
  ...['mise-versions.jdx.dev', 'mise-java.jdx.dev', 'tuf-repo-cdn.sigstore.dev', 'releases.hashicorp.com'],
];

export const INSTALLER_ENV = {
  MISE_YES: '1',
  MISE_QUIET: '1',
  MISE_USE_VERSIONS_HOST: '0',
  MISE_HTTP_RETRIES: '1',
  // Plugins are scripts from third parties, and a build from source would take most of an hour.
  MISE_DISABLE_BACKENDS: 'asdf,vfox',
  MISE_NODE_COMPILE: '0',
  MISE_PYTHON_COMPILE: '0',
  MISE_RUBY_COMPILE: '0',
  // Its wrapper of npm calls mise, which later sandboxes do not have.
  MISE_NODE_NPM_SHIM: '0',
  npm_config_fetch_retries: '1',
  npm_config_fetch_retry_mintimeout: '1000',
  npm_config_update_notifier: 'false',
  npm_config_loglevel: 'error',
};

const plainVersion = (release: string) => semver.valid(release);

export function npmSource(name: string): Source {
  return {
    name: `the npm package ${name}`,
    kind: 'npm',
    list: `npm view ${name} versions --json`,
    // Bun and pnpm put their binary in place with a script, which npm 12 runs only when told to.
    install: `npm_config_allow_scripts=${name} npm install --global --prefix "$2" --no-audit --no-fund "${name}@$1" >&2
echo "path=$2/bin"
node -p '"node=" + (require(process.argv[1]).engines?.node ?? "")' "$2/lib/node_modules/${name}/package.json"`,
    // The package `yarn` has a few stray releases of Yarn 2.
    versionOf: (release) => (name === 'yarn' && !release.startsWith('1.') ? null : plainVersion(release)),
  };
}

function miseSource(tool: string): Source {
  // Rust's own programs, not rustup's proxies, which would try to write to the read-only installation.
  const folders = tool === 'rust' ? '"$2"/rustup/toolchains/*/bin' : `$(mise bin-paths "${tool}@$1")`;
  return {
    name: "the makers' site",
    kind: 'makers',
    list: `mise ls-remote ${tool}`,
    install: `export MISE_DATA_DIR="$2" MISE_RUSTUP_HOME="$2/rustup" MISE_CARGO_HOME="$2/cargo"
mise install "${tool}@$1" >&2
${tool === 'java' ? 'echo "java=$(mise where "java@$1")"' : ''}
for folder in ${folders}; do echo "path=$folder"; done`,
    versionOf: (release) =>
      tool === 'java' ? (/^temurin-(\d+\.\d+\.\d+)/.exec(release)?.[1] ?? null) : plainVersion(release),
  };
}

const AFTER_CONDA: Record<string, string> = {
  python: '"$prefix/bin/python" -m ensurepip --default-pip >&2',
  openjdk: 'echo "java=$prefix/lib/jvm"',
};

/** The programs themselves go on the PATH: mise's wrappers activate conda, and uv and pip would then install there. */
function condaSource(name: string): Source {
  return {
    name: 'conda-forge',
    kind: 'conda-forge',
    list: `mise ls-remote conda:${name}`,
    install: `export MISE_DATA_DIR="$2"
mise install "conda:${name}@$1" >&2
prefix=$(mise where "conda:${name}@$1")
${AFTER_CONDA[name] ?? ''}
echo "path=$prefix/bin"`,
    versionOf: plainVersion,
  };
}

/** In the order in which they are tried. */
export function sourcesOf(tool: string): Source[] {
  const { npm, conda } = toolNamed(tool);
  return [...(npm ? npm.map(npmSource) : [miseSource(tool)]), ...(conda ? [condaSource(conda)] : [])];
}
