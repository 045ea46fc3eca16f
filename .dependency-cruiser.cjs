// Top to bottom: a layer imports only itself and those after it.
const layers = ['app', 'features', 'engine', 'domain', 'adapters', 'platform', 'contract'];

const onlyLowerLayers = layers.slice(1).map((layer, index) => ({
  name: `${layer}-imports-only-lower-layers`,
  severity: 'error',
  from: { path: `^src/${layer}/` },
  to: { path: `^src/(${layers.slice(0, index + 1).join('|')})/` },
}));

module.exports = {
  forbidden: [
    ...onlyLowerLayers,
    {
      name: 'features-stay-apart',
      severity: 'error',
      from: { path: '^src/features/([^/]+)/', pathNot: '^src/features/(races|plans)/' },
      to: { path: '^src/features/', pathNot: '^src/features/$1/' },
    },
    {
      name: 'races-and-plans-build-on-issues-alone',
      severity: 'error',
      from: { path: '^src/features/(races|plans)/' },
      to: { path: '^src/features/', pathNot: '^src/features/($1|issues)/' },
    },
    {
      name: 'through-entry-files',
      severity: 'error',
      from: { path: '^src/(contract|[^/]+/[^/]+)/' },
      to: { path: '^src/', pathNot: ['^src/$1/', '^src/(contract|[^/]+/[^/]+)/index\\.ts$'] },
    },
    {
      name: 'every-folder-has-a-layer',
      severity: 'error',
      from: {},
      to: { path: '^src/', pathNot: `^src/(${layers.join('|')})/` },
    },
    {
      name: 'only-production-dependencies',
      comment: 'An installed package has no others. Types are gone after the build.',
      severity: 'error',
      from: { path: '^src/' },
      to: {
        dependencyTypes: ['npm-dev', 'npm-no-pkg', 'npm-unknown'],
        dependencyTypesNot: ['type-only', 'type-import'],
      },
    },
    {
      name: 'contract-does-no-io',
      severity: 'error',
      from: { path: '^src/contract/' },
      to: { dependencyTypes: ['core'] },
    },
    {
      name: 'web-imports-only-contract',
      severity: 'error',
      from: { path: '^web/' },
      to: { path: '^src/(?!contract/)' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
