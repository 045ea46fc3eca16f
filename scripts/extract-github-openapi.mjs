// Remakes the extract of GitHub's API description that the fake GitHub checks our requests against.
// The package is too large to be a dependency:
//   npm pack @octokit/openapi@24 && tar xzf octokit-openapi-24.*.tgz
//   node scripts/extract-github-openapi.mjs package
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const OPERATIONS = `
  actions/download-job-logs-for-workflow-run apps/create-installation-access-token apps/get-authenticated
  git/create-blob git/create-commit git/create-ref git/create-tree git/get-ref pulls/create-reply-for-review-comment
  teams/list checks/list-for-ref issues/add-labels issues/create issues/create-comment issues/create-label issues/get
  issues/get-comment issues/get-label issues/list-comments issues/list-comments-for-repo issues/list-events
  issues/list-for-repo issues/list-labels-on-issue issues/remove-label issues/update-comment
  pulls/create pulls/create-review pulls/get pulls/list pulls/list-files pulls/list-review-comments pulls/list-reviews
  pulls/merge pulls/request-reviewers pulls/update reactions/create-for-issue-comment
  reactions/create-for-pull-request-review-comment repos/create-commit-status repos/get repos/get-branch
  repos/get-branch-protection repos/get-branch-rules repos/get-collaborator-permission-level
  repos/get-combined-status-for-ref users/get-authenticated users/get-by-username
  actions/list-workflow-runs-for-repo actions/list-jobs-for-workflow-run apps/get-repo-installation issues/update
  repos/get-repo-ruleset
`
  .trim()
  .split(/\s+/);
const PROSE = ['description', 'title', 'example', 'examples', 'default', 'deprecated'];

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Give the folder of the unpacked @octokit/openapi package.');
const readJson = (path) => JSON.parse(readFileSync(join(folder, path), 'utf8'));
const description = readJson('generated/api.github.com.json');

const resolved = (node) =>
  node.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((at, key) => at[key], description)
    : node;

/** Inlines references and drops prose. Under `properties`, keys are field names and all stay. */
function trimmed(node, keysAreNames = false) {
  if (Array.isArray(node)) return node.map((item) => trimmed(item));
  if (typeof node !== 'object' || node === null) return node;
  const schema = resolved(node);
  const isDropped = (key) => PROSE.includes(key) || key.startsWith('x-') || (key === 'nullable' && !schema.type);
  const kept = Object.entries(schema).filter(([key]) => keysAreNames || !isDropped(key));
  return Object.fromEntries(kept.map(([key, value]) => [key, trimmed(value, !keysAreNames && key === 'properties')]));
}

const all = Object.entries(description.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ route: `${method.toUpperCase()} ${path}`, ...operation })),
);
const lines = OPERATIONS.map((id) => {
  const { route, parameters = [], requestBody, responses } = all.find(({ operationId }) => operationId === id);
  const query = parameters.map(resolved).filter((parameter) => parameter.in === 'query');
  const entry = {
    query: Object.fromEntries(query.map(({ name, schema }) => [name, trimmed(schema)])),
    body: trimmed(requestBody?.content['application/json'].schema),
    statuses: Object.keys(responses).map(Number),
  };
  return `${JSON.stringify(route)}: ${JSON.stringify(entry)}`;
});

const { name, version } = readJson('package.json');
const credit = `Extracted from GitHub's REST API description, as published in ${name} ${version}; see github-openapi.LICENSE.`;
const target = new URL('../test/adapters/forges/fixtures/', import.meta.url);
writeFileSync(
  new URL('github-openapi.json', target),
  `{"credit": ${JSON.stringify(credit)}, "operations": {\n${lines.join(',\n')}\n}}\n`,
);
copyFileSync(join(folder, 'LICENSE'), new URL('github-openapi.LICENSE', target));
