import { nodeCommands } from './node.js';
import { pythonCommands } from './python.js';
import type { Ecosystem } from './types.js';

const everything = () => true;

export const ecosystems: Ecosystem[] = [
  { manifest: /^package\.json$/, commands: nodeCommands },
  { manifest: /^(pyproject\.toml|setup\.py|requirements\.txt|Pipfile)$/, commands: pythonCommands },
  {
    manifest: /^go\.mod$/,
    commands: () => ({
      setup: ['go mod download'],
      format: ['go fmt ./...'],
      validation: ['go vet ./...', 'go test ./...'],
    }),
  },
  {
    manifest: /^Cargo\.toml$/,
    commands(folder) {
      const isWorkspace = /^\s*\[workspace[\].]/m.test(folder.read('Cargo.toml'));
      return {
        setup: ['cargo fetch'],
        format: ['cargo fmt --all'],
        validation: [isWorkspace ? 'cargo test --workspace' : 'cargo test'],
        covers: () => isWorkspace,
      };
    },
  },
  {
    manifest: /^pom\.xml$/,
    commands: (folder) => ({ validation: [`${folder.has('mvnw') ? './mvnw' : 'mvn'} -B verify`], covers: everything }),
  },
  {
    manifest: /^(build|settings)\.gradle(\.kts)?$/,
    commands: (folder) => ({
      validation: [`${folder.has('gradlew') ? './gradlew' : 'gradle'} --no-daemon check`],
      covers: everything,
    }),
  },
  {
    manifest: /^Gemfile$/,
    commands: (folder) => ({
      // The host's gems are read-only in the sandbox.
      setup: ['bundle config set --global path ~/.cache/bundle', 'bundle install'],
      validation: [
        folder.has('.rubocop.yml') && 'bundle exec rubocop',
        folder.has('.rspec', 'spec/spec_helper.rb')
          ? 'bundle exec rspec'
          : folder.has('Rakefile') && folder.files.some((path) => path.startsWith('test/')) && 'bundle exec rake test',
      ],
    }),
  },
  {
    manifest: /^composer\.json$/,
    commands: (folder) => ({
      setup: ['composer install --no-interaction'],
      validation: [
        folder.has('phpstan.neon', 'phpstan.neon.dist', 'phpstan.dist.neon') && 'vendor/bin/phpstan analyse',
        JSON.parse(folder.read('composer.json'))?.scripts?.test
          ? 'composer test'
          : folder.has('phpunit.xml', 'phpunit.xml.dist', 'phpunit.dist.xml') && 'vendor/bin/phpunit',
      ],
    }),
  },
  {
    manifest: /\.(slnx?|[cf]sproj)$/,
    commands: (_, manifest) => ({ validation: [`dotnet test ${shellWord(manifest)}`], covers: everything }),
  },
  {
    manifest: /^mix\.exs$/,
    commands: () => ({ setup: ['mix deps.get'], format: ['mix format'], validation: ['mix test'], covers: everything }),
  },
];

/** For a folder where no manifest gave a check: a Makefile's targets usually run the same ones again. */
export const make: Ecosystem = {
  manifest: /^(GNUmakefile|[Mm]akefile)$/,
  commands(folder, manifest) {
    const has = (target: string) => new RegExp(`^${target}\\s*:(?!:?=)`, 'm').test(folder.read(manifest));
    const first = (...targets: string[]) =>
      targets
        .filter(has)
        .slice(0, 1)
        .map((target) => `make ${target}`);
    const validation = [...first('lint'), ...first('test', 'check')];
    return { format: first('format', 'fmt'), validation, covers: () => validation.length > 0 };
  },
};

export function shellWord(text: string): string {
  const word = text.startsWith('-') ? `./${text}` : text;
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
