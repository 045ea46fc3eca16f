import { PullwrightError } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import { createHttpClient } from '../../../platform/http/index.js';
import type { User } from '../../trackers/index.js';
import { type Adapter, addressVariable, type ForgeContext, sharedVariables, tokenVariable } from '../adapter.js';
import { Api } from '../rest/api.js';
import { canonicalName, diagnoseLogin, findings, repositoryProblems } from '../rest/hosted.js';
import { asTracker, discussionsOf } from '../rest/numbered.js';
import { remember } from '../rest/remember.js';
import { Scope } from '../rest/scope.js';
import { oauthSignIn } from '../rest/sign-in.js';
import { hubWebhooks } from '../rest/webhooks.js';
import type { WireRepository } from '../rest/wire.js';
import { hostedName } from '../sources.js';
import type { ForgeRepository } from '../types.js';
import { giteaAccess } from './access.js';
import { OpenLists } from './open-list.js';
import { giteaPullRequests } from './pull-requests.js';
import { giteaTracker } from './tracker.js';

export const giteaVariables = {
  GITEA_URL: addressVariable('The address of your Gitea or Forgejo, with its sub-path if it has one.'),
  GITEA_TOKEN: tokenVariable('A Gitea or Forgejo token with the scopes write:repository, write:issue and read:user.'),
};

/** Intake narrows by this list on every forge; here it also settles what Gitea will not tell. */
const allowListVariables = { GITHUB_USER_WHITELIST: variable.list('The only users who may start or steer work.') };

const wording = {
  forge: 'Gitea',
  urlVariable: 'GITEA_URL',
  credentials: 'GITEA_TOKEN',
  permissions: 'the scopes write:repository, write:issue and read:user, and its account write access',
};

export function createGitea({ environment, logger, onSecret }: ForgeContext): Adapter {
  const values = environment.read({ ...giteaVariables, ...allowListVariables, ...sharedVariables });
  const webUrl = values.GITEA_URL?.replace(/\/api\/v1$/, '');
  const token = values.GITEA_TOKEN;

  const options = {
    http: createHttpClient(environment),
    baseUrl: `${webUrl}/api/v1`,
    wording,
    logger,
    pageSize: { parameter: 'limit', size: 50 },
    timeoutMs: values.FORGE_REQUEST_TIMEOUT_MS,
  };

  function connect(url: string, credentials: string) {
    const api = new Api({ ...options, credentials: { token: async () => credentials } });
    const self = remember(async (): Promise<User> => {
      const { id, login } = await api.get<User>('/user');
      return { id, login, bot: false };
    });
    return { api, self, url };
  }

  const openLists = new OpenLists();
  const connection = webUrl && token ? connect(webUrl, token) : null;
  function connected() {
    if (connection) return connection;
    const missing = webUrl ? 'GITEA_TOKEN' : token ? 'GITEA_URL' : 'GITEA_URL and GITEA_TOKEN';
    throw new PullwrightError('invalid_config', `Gitea is not set up; set ${missing}.`);
  }

  return {
    configured: Boolean(webUrl || token),
    nameOf: (source) => (webUrl ? hostedName(source, webUrl) : null),
    locate: async (name) => canonicalName(connected().api, name),
    open(name) {
      const { api, url, self } = connected();
      return openRepository(new Scope(api, url, name, self), values.GITHUB_USER_WHITELIST, openLists);
    },
    signIn(client) {
      if (!webUrl) throw new PullwrightError('invalid_config', 'Gitea is not set up; set GITEA_URL.');
      return oauthSignIn({ webUrl, scope: 'read:user', options, onSecret }, client);
    },
    webhooks: hubWebhooks(['x-gitea-event', 'x-forgejo-event']),
    diagnose: () => diagnoseLogin('Gitea', webUrl ?? '', async () => connected().self()),
  };
}

function openRepository(scope: Scope, allowList: string[], openLists: OpenLists): ForgeRepository {
  const access = giteaAccess(scope, allowList);
  const issues = giteaTracker(scope, access.canWrite, openLists);
  return {
    remote: scope.remote(),
    hosts: [new URL(scope.webUrl).hostname],
    issues: asTracker(issues),
    pullRequests: giteaPullRequests(scope, discussionsOf(issues), openLists),
    branchExists: async (branch) =>
      (await scope.find<{ name: string }>('/branches/{branch}', { branch }))?.name === branch,
    readOnlyToken: async () => null,
    diagnose: () =>
      findings(scope.name, async () => {
        const repository = await scope.get<WireRepository>('');
        const problems = repositoryProblems(repository, repository.permissions?.push ?? false);
        if (problems.length > 0) return problems;
        // Gitea does not tell a token's scopes, so a missing one shows only when it is used.
        await scope.get('/issues', { limit: 1 });
        const ok = { status: 'ok', detail: 'The account can push, label and open pull requests.' } as const;
        return [ok, ...(await access.diagnose(repository))];
      }),
  };
}
