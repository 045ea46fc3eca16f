// Top to bottom: a folder imports only those after it.
const folders = `
  cli service api intake jobs pipeline detect proof runs test-results
  backup automations goals plans imports search extensions tasks logs outbox inbox repos accounts access settings workflow
  agents toolchains gateway sandbox forge git queue store secrets http config model
`
  .trim()
  .split(/\s+/);

const noImportsFromAbove = folders.slice(1).map((folder, index) => ({
  name: `${folder}-imports-only-lower-folders`,
  severity: 'error',
  from: { path: `^src/${folder}/` },
  to: { path: `^src/(${folders.slice(0, index + 1).join('|')})/` },
}));

module.exports = {
  forbidden: [
    ...noImportsFromAbove,
    {
      name: 'through-entry-files',
      severity: 'error',
      from: { path: '^src/([^/]+)/' },
      to: { path: '^src/', pathNot: ['^src/$1/', '^src/[^/]+/index\\.ts$'] },
    },
    {
      name: 'every-folder-has-a-place',
      severity: 'error',
      from: {},
      to: { path: '^src/', pathNot: `^src/(${folders.join('|')})/` },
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
    { name: 'model-does-no-io', severity: 'error', from: { path: '^src/model/' }, to: { dependencyTypes: ['core'] } },
    { name: 'web-imports-only-model', severity: 'error', from: { path: '^web/' }, to: { path: '^src/(?!model/)' } },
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
