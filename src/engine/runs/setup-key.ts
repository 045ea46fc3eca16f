import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { History } from '../../adapters/git/index.js';

/** Manifests, lock files and what else decides what a package manager installs. */
const INPUTS = [
  '*{.lock,.lockb,.lockfile,-lock.json,-lock.y*ml,.lock.*,.patch,.tgz,.whl}',
  '{package.json,npm-shrinkwrap.json,pnpm-workspace.yaml,.pnpmfile.*js,.npmrc,.yarnrc*,bunfig.toml,deno.json*}',
  '{pyproject.toml,setup.py,setup.cfg,Pipfile,uv.toml,poetry.toml,pylock*.toml,environment.y*ml,pixi.toml}',
  '{*requirements*,constraints*}.{txt,in}',
  '{go.mod,go.sum,go.work*,Cargo.toml,rust-toolchain*,Gemfile,*.gemspec,composer.json,mix.exs,pubspec.yaml}',
  '{pom.xml,*.gradle,*.gradle.kts,gradle*.properties,*.versions.toml,*.sbt,*.*proj,*.props,Package.swift}',
  '{Package.resolved,conanfile.*,vcpkg.json,*.cabal,stack.yaml,Makefile,justfile,Justfile}',
  '{package.yaml,package.json5,gems.rb,gems.locked,Podfile,cpanfile,DESCRIPTION,Project.toml,Manifest*.toml,elm.json}',
  '{packages.config,global.json,[Nn]u[Gg]et.[Cc]onfig,paket.dependencies,deps.edn,project.clj,rebar.config,gleam.toml}',
  '{cabal.project*,*.opam,dune-project,build.zig.zon,shard.yml,CMakeLists.txt,MODULE.bazel,flake.nix,pip.conf}',
  '{.nvmrc,.*-version,.tool-versions,*mise.toml,.gitignore,.gitmodules}',
];
const hasInputName = picomatch(INPUTS, { dot: true });
const INPUT_FOLDER = /(^|\/)(\.propr|\.cargo|\.bundle|\.mvn|\.yarn|patches|requirements)\//;
const MAX_SCRIPT_BYTES = 200_000;

export type TrackedFile = Awaited<ReturnType<History['listFiles']>>[number];

export const isDependencyInput = (path: string) => hasInputName(posix.basename(path)) || INPUT_FOLDER.test(path);

/** What a setup is taken to depend on. Every other file is one of the project's own sources. */
export interface SetupInputs {
  files: TrackedFile[];
  /** The setup's text, with that of the files that it names. */
  text: string;
}

export async function setupInputs(history: History, files: TrackedFile[], script: string): Promise<SetupInputs> {
  const named = files.filter(({ path }) => script.includes(path));
  const readable = named.filter(({ size }) => size <= MAX_SCRIPT_BYTES).map(({ blob }) => blob);
  const texts = readable.length > 0 ? (await history.readBlobs(readable)).values() : [];
  return {
    files: files.filter((file) => isDependencyInput(file.path) || named.includes(file)),
    text: [script, ...texts].join('\n'),
  };
}

/** A name that changes with the inputs. `setting` is where and as whom the setup runs. */
export function setupKey(inputs: SetupInputs, setting: unknown): string {
  return createHash('sha256')
    .update(JSON.stringify([inputs, setting, process.version]))
    .digest('hex')
    .slice(0, 32);
}
