import { makeRules } from '../scripts.js';
import { quotedPath } from '../shell.js';
import { nodeCommands } from './node.js';
import { pythonCommands } from './python.js';
import type { Ecosystem } from './types.js';

const everything = () => true;

export const ecosystems: Ecosystem[] = [
  { language: 'node', manifest: /^package\.json$/, commands: nodeCommands },
  { language: 'python', manifest: /^(pyproject\.toml|setup\.py|requirements\.txt|Pipfile)$/, commands: pythonCommands },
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
    async commands(folder) {
      const isWorkspace = /^\s*\[workspace[\].]/m.test(await folder.read('Cargo.toml'));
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
    language: 'ruby',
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
    language: 'php',
    manifest: /^composer\.json$/,
    commands: async (folder) => ({
      setup: ['composer install --no-interaction'],
      validation: [
        folder.has('phpstan.neon', 'phpstan.neon.dist', 'phpstan.dist.neon') && 'vendor/bin/phpstan analyse',
        JSON.parse(await folder.read('composer.json'))?.scripts?.test
          ? 'composer test'
          : folder.has('phpunit.xml', 'phpunit.xml.dist', 'phpunit.dist.xml') && 'vendor/bin/phpunit',
      ],
    }),
  },
  {
    manifest: /\.(slnx?|[cf]sproj)$/,
    commands: (_, manifest) => ({ validation: [`dotnet test ${quotedPath(manifest)}`], covers: everything }),
  },
  {
    manifest: /^mix\.exs$/,
    commands: () => ({ setup: ['mix deps.get'], format: ['mix format'], validation: ['mix test'], covers: everything }),
  },
];

/** In this order, for a folder that has no tests so far. A Makefile beside another manifest seldom runs other tests. */
export const lastResorts: Ecosystem[] = [
  {
    manifest: /^CMakeLists\.txt$/,
    async commands(folder, manifest) {
      const text = (await folder.read(manifest)).replace(/#.*/g, '');
      if (!/^\s*project\s*\(/im.test(text)) return {};
      // Many projects build their tests only when asked to.
      const options = [...text.matchAll(/\boption\s*\(\s*(\w*(?:BUILD|ENABLE)_(?:UNIT_?)?TEST(?:S|ING)?)\s/gi)];
      const flags = options.map(([, name]) => ` -D${name}=ON`).join('');
      const hasTests =
        options.length > 0 || /enable_testing|include\s*\(\s*CTest|add_subdirectory\s*\(\s*tests?\b/i.test(text);
      return {
        validation: [
          `cmake -S . -B build${flags} && cmake --build build --parallel 4`,
          hasTests && 'ctest --test-dir build --output-on-failure --no-tests=error',
        ],
        covers: everything,
      };
    },
  },
  {
    manifest: /^meson\.build$/,
    commands: async (folder, manifest) =>
      /^\s*project\s*\(/m.test(await folder.read(manifest))
        ? { validation: ['meson setup builddir', 'meson test -C builddir --print-errorlogs'], covers: everything }
        : {},
  },
  {
    manifest: /^(GNUmakefile|[Mm]akefile)$/,
    async commands(folder, manifest) {
      const rules = makeRules(await folder.read(manifest));
      const targets = (...names: string[]) => names.filter((name) => rules.has(name)).map((name) => `make ${name}`);
      const validation = [targets('lint'), targets('test', 'check', 'tests')];
      return { format: targets('format', 'fmt').slice(0, 1), validation, covers: () => validation.flat().length > 0 };
    },
  },
];
