import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { RunContext } from './types.js';

/** Manifests, lock files and what else decides what a package manager installs. */
const INPUTS = [
  '*{.lock,.lockb,.lockfile,-lock.*,.lock.*,.patch}',
  '{package.json,npm-shrinkwrap.json,pnpm-workspace.yaml,.pnpmfile.cjs,.npmrc,.yarnrc*,bunfig.toml,deno.json*}',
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
const isInput = picomatch(INPUTS, { dot: true });
const INPUT_FOLDER = /(^|\/)(\.propr|\.cargo|\.bundle|\.mvn|patches|requirements)\//;

/** A name that changes with whatever `after_create` is taken to depend on. `setting` is where and as whom it runs. */
export async function setupKey({ workspace, workflow }: RunContext, setting: unknown): Promise<string> {
  const hook = workflow.hooks.afterCreate ?? '';
  const files = (await workspace.listFiles(workspace.base)).filter(
    ({ path }) => isInput(posix.basename(path)) || INPUT_FOLDER.test(path) || hook.includes(path),
  );
  return createHash('sha256')
    .update(JSON.stringify([hook, files, setting, process.version]))
    .digest('hex')
    .slice(0, 32);
}
