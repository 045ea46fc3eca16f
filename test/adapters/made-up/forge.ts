import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Adapter } from '../../../src/adapters/forges/adapter.js';
import { findings } from '../../../src/adapters/forges/rest/hosted.js';
import { hostedName } from '../../../src/adapters/forges/sources.js';
import { PullwrightError } from '../../../src/contract/index.js';
import { commitFiles, git } from '../../support/git.js';
import { people, sameName } from './discussions.js';
import { madeUpPullRequests } from './pull-requests.js';
import { madeUpProject } from './tracker.js';

const WEB_URL = 'https://grove.test';
/** Groups nest, and `/-/` starts the address of a page. */
const DEPTH = { max: 20, pageMark: '-' };

/**
 * A forge in memory, on bare repositories. Its issues and pull requests are numbered apart. `moreForges` is what its
 * line in the registry would be.
 */
export function startMadeUpForge() {
  const root = mkdtempSync(join(tmpdir(), 'pullwright-grove-'));
  const repositories = [];
  const service = { refusesToken: false };

  function checkToken() {
    if (service.refusesToken) throw new PullwrightError('forge_unauthorized', 'Grove refused the token; renew it.');
  }
  function find(name: string) {
    checkToken();
    const found = repositories.find(({ fullName }) => sameName(fullName, name));
    if (found) return found;
    throw new PullwrightError('forge_not_found', `Grove has no repository ${name}.`);
  }

  function createRepo({ files = { 'README.md': 'Hello\n' }, botAccess = 'write' } = {}) {
    const fullName = `company/team/tools/project-${repositories.length + 1}`;
    const [folder, checkout] = ['git', 'checkout'].map((end) => join(root, `${repositories.length}.${end}`));
    git(root, 'init', '-q', '--bare', '-b', 'main', folder);
    git(root, 'init', '-q', '-b', 'main', checkout);
    git(checkout, 'push', '-q', folder, `${commitFiles(checkout, files)}:refs/heads/main`);
    const { tracker, person: onIssues } = madeUpProject('', checkToken);
    const { pullRequests, person: onPulls, pulls, protection } = madeUpPullRequests(folder, checkToken);
    protection.isReadable = botAccess === 'admin';
    repositories.push({ fullName, folder, tracker, pullRequests });
    return {
      ...{ ...onIssues, ...onPulls, fullName, folder, pulls, url: `${WEB_URL}/${fullName}` },
      state: Object.assign(onIssues.state, { protection, issue: (number: number) => ({ pull: pulls[number - 1] }) }),
      commit(changes, { newBranch = 'main', message = 'Change files' } = {}) {
        git(checkout, 'fetch', '-q', folder, 'main');
        git(checkout, 'reset', '-q', '--hard', 'FETCH_HEAD');
        const commit = commitFiles(checkout, changes, message);
        git(checkout, 'push', '-q', folder, `${commit}:refs/heads/${newBranch}`);
        return commit;
      },
      readFile: (path: string, branch = 'main') =>
        git(folder, 'ls-tree', branch, path) ? `${git(folder, 'show', `${branch}:${path}`)}\n` : null,
    };
  }

  const adapter: Adapter = {
    configured: true,
    nameOf: (source) => hostedName(source, WEB_URL, DEPTH),
    locate: async (name) => find(name).fullName,
    open(name) {
      const known = repositories.find(({ fullName }) => fullName === name);
      const absent = () => void find(name);
      return {
        remote: { url: known?.folder ?? join(root, 'absent'), authorization: async () => checkToken() },
        hosts: [],
        issues: known?.tracker ?? madeUpProject('', absent).tracker,
        pullRequests: known?.pullRequests ?? madeUpPullRequests(root, absent).pullRequests,
        branchExists: async (branch) =>
          git(find(name).folder, 'for-each-ref', '--format=%(refname)').split('\n').includes(`refs/heads/${branch}`),
        readOnlyToken: async () => null,
        diagnose: () =>
          findings(name, async () => [{ status: 'ok', detail: `${find(name).fullName} can be reached.` }]),
      };
    },
    diagnose: async () => [],
  };

  const stop = () => rmSync(root, { recursive: true, force: true });
  return Object.assign(service, {
    ...people,
    url: WEB_URL,
    env: {},
    moreForges: { grove: () => adapter },
    createRepo,
    stop,
  });
}
