import { PullwrightError } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import { createHttpClient } from '../../../platform/http/index.js';
import type { User } from '../../trackers/index.js';
import { type Adapter, addressVariable, type ForgeContext, sharedVariables, tokenVariable } from '../adapter.js';
import { Api } from '../rest/api.js';
import { canonicalName, diagnoseLogin, findings } from '../rest/hosted.js';
import { asTracker, discussionsOf } from '../rest/numbered.js';
import { remember } from '../rest/remember.js';
import { Scope } from '../rest/scope.js';
import { oauthSignIn } from '../rest/sign-in.js';
import { hubWebhooks } from '../rest/webhooks.js';
import { hostedName } from '../sources.js';
import type { ForgeRepository } from '../types.js';
import { githubAddresses } from './addresses.js';
import { Installation } from './credentials.js';
import { diagnoseRepository } from './diagnose.js';
import { githubPullRequests } from './pull-requests.js';
import { githubTracker } from './tracker.js';

const GITHUB_COM = 'https://api.github.com';
const APP_VARIABLES = ['GH_APP_ID', 'GH_PRIVATE_KEY_PATH', 'GH_INSTALLATION_ID'] as const;

export const githubVariables = {
  GITHUB_API_URL: addressVariable("GitHub's API; for Enterprise Server, https://HOST/api/v3.", GITHUB_COM),
  GH_TOKEN: tokenVariable('A GitHub token. A GitHub App is used instead when one is set.'),
  GH_APP_ID: variable.optional('The id of your GitHub App.'),
  GH_PRIVATE_KEY_PATH: variable.path("The file that holds the GitHub App's private key."),
  GH_PRIVATE_KEY: variable.secret('That key itself, in place of the file.'),
  GH_INSTALLATION_ID: variable.optional("The id of the GitHub App's installation."),
};

export function createGitHub({ environment, logger, onSecret }: ForgeContext): Adapter {
  const values = environment.read({ ...githubVariables, ...sharedVariables });
  const {
    GH_TOKEN: token,
    GH_APP_ID: appId,
    GH_PRIVATE_KEY_PATH: keyPath,
    GH_PRIVATE_KEY: key,
    GH_INSTALLATION_ID: installationId,
  } = values;
  const { apiUrl, webUrl, hosted } = githubAddresses(values.GITHUB_API_URL ?? GITHUB_COM);
  const missing = APP_VARIABLES.filter((name) => !values[name] && !(name === 'GH_PRIVATE_KEY_PATH' && key));
  const wantsApp = missing.length < APP_VARIABLES.length;

  const options = {
    http: createHttpClient(environment),
    baseUrl: apiUrl,
    wording: {
      forge: 'GitHub',
      urlVariable: 'GITHUB_API_URL',
      credentials: wantsApp ? 'the GitHub App' : 'GH_TOKEN',
      permissions: 'write access to contents, issues, pull requests and commit statuses',
    },
    logger,
    pageSize: { parameter: 'per_page', size: 100 },
    timeoutMs: values.FORGE_REQUEST_TIMEOUT_MS,
    // GitHub asks for a second between writes; Enterprise Server has that limit off by default.
    writeSpacingMs: hosted ? 1000 : 0,
  };
  const app =
    appId && (key || keyPath) && installationId
      ? new Installation({ appId, key, keyPath, installationId }, options, onSecret)
      : null;
  const credentials = wantsApp ? app : token && { token: async () => token };
  const api = credentials ? new Api({ ...options, credentials }) : null;

  function connected(): Api {
    if (api) return api;
    const remedy = wantsApp ? `also set ${missing.join(' and ')}` : `set GH_TOKEN, or ${APP_VARIABLES.join(', ')}`;
    throw new PullwrightError('invalid_config', `GitHub's credentials are missing; ${remedy}.`);
  }

  const self = remember(async (): Promise<User> => {
    const { id, login } = app
      ? await connected().get<User>('/users/{username}', { username: await app.botLogin() })
      : await connected().get<User>('/user');
    return { id, login, bot: app !== null };
  });

  return {
    configured: wantsApp || Boolean(token),
    nameOf: (source) => hostedName(source, webUrl),
    locate: async (name) => canonicalName(connected(), name),
    open: (name) => openRepository(new Scope(connected(), webUrl, name, self), app),
    signIn: (client) => oauthSignIn({ webUrl, scope: '', options, onSecret }, client),
    webhooks: hubWebhooks(['x-github-event']),
    diagnose: () => diagnoseLogin('GitHub', webUrl, self),
  };
}

function openRepository(scope: Scope, app: Installation | null): ForgeRepository {
  const issues = githubTracker(scope);
  return {
    remote: {
      ...scope.remote(),
      async accountEmail() {
        const { id, login } = await scope.self();
        return `${id}+${login}@users.noreply.${new URL(scope.webUrl).hostname}`;
      },
    },
    hosts: githubAddresses(scope.api.options.baseUrl).hosts,
    issues: asTracker(issues),
    pullRequests: githubPullRequests(scope, discussionsOf(issues)),
    // A renamed branch redirects to its new name.
    branchExists: async (branch) =>
      (await scope.find<{ name: string }>('/branches/{branch}', { branch }))?.name === branch,
    readOnlyToken: async () => app?.readOnlyToken(scope.repo) ?? null,
    diagnose: () => findings(scope.name, () => diagnoseRepository(scope, app)),
  };
}
