import { PullwrightError } from '../../../contract/index.js';
import { createHttpClient } from '../../../platform/http/index.js';
import type { User } from '../../trackers/index.js';
import { type Adapter, addressVariable, type ForgeContext, sharedVariables, tokenVariable } from '../adapter.js';
import { Api } from '../rest/api.js';
import { asTracker } from '../rest/numbered.js';
import { remember } from '../rest/remember.js';
import { oauthSignIn } from '../rest/sign-in.js';
import { hostedName } from '../sources.js';
import type { ForgeRepository } from '../types.js';
import { diagnoseProject, diagnoseToken } from './diagnose.js';
import { gitlabHttp } from './http.js';
import { gitlabMergeRequests } from './merge-requests.js';
import { Project } from './project.js';
import { gitlabTracker } from './tracker.js';
import { gitlabWebhooks } from './webhooks.js';
import type { WireProject } from './wire.js';

export const gitlabVariables = {
  // No default: other tools read GITLAB_TOKEN too, and one for a company's own GitLab must not go to gitlab.com.
  GITLAB_URL: addressVariable('`https://gitlab.com`, or the address of your own GitLab with any sub-path.'),
  GITLAB_TOKEN: tokenVariable('A personal, project or group access token of GitLab with the scope api.'),
};

const wording = {
  forge: 'GitLab',
  urlVariable: 'GITLAB_URL',
  credentials: 'GITLAB_TOKEN',
  permissions: 'the scope api and at least the Developer role',
};

/** A group, 20 levels of subgroups and the project. */
const DEPTH = { max: 22, pageMark: '-' };
const OAUTH_PATHS = { authorize: '/oauth/authorize', token: '/oauth/token' };

export function createGitLab({ environment, logger, onSecret }: ForgeContext): Adapter {
  const values = environment.read({ ...gitlabVariables, ...sharedVariables });
  const webUrl = values.GITLAB_URL?.replace(/\/api\/v4$/, '');
  const token = values.GITLAB_TOKEN;

  const options = {
    http: gitlabHttp(createHttpClient(environment)),
    baseUrl: `${webUrl}/api/v4`,
    wording,
    logger,
    pageSize: { parameter: 'per_page', size: 100 },
    timeoutMs: values.FORGE_REQUEST_TIMEOUT_MS,
  };

  function connect(url: string, credentials: string) {
    const api = new Api({ ...options, credentials: { token: async () => credentials } });
    const self = remember(async (): Promise<User> => {
      const { id, username, bot = false } = await api.get<{ id: number; username: string; bot?: boolean }>('/user');
      return { id, login: username, bot };
    });
    return { api, self, url };
  }

  const connection = webUrl && token ? connect(webUrl, token) : null;
  function connected() {
    if (connection) return connection;
    const missing = webUrl ? 'GITLAB_TOKEN' : token ? 'GITLAB_URL' : 'GITLAB_URL and GITLAB_TOKEN';
    throw new PullwrightError('invalid_config', `GitLab is not set up; set ${missing}.`);
  }

  return {
    // A token alone may be meant for another tool.
    configured: Boolean(webUrl),
    nameOf: (source) => (webUrl ? hostedName(source, webUrl, DEPTH) : null),
    async locate(name) {
      const found = await connected().api.find<WireProject>('/projects/{name}', { name });
      if (found?.path_with_namespace) return found.path_with_namespace;
      const message = `GitLab has no project ${name} that GITLAB_TOKEN can see; check the name, and give it access.`;
      throw new PullwrightError('forge_not_found', message);
    },
    open(name) {
      const { api, url, self } = connected();
      return openProject(new Project(api, url, name, self));
    },
    signIn(client) {
      if (!webUrl) throw new PullwrightError('invalid_config', 'GitLab is not set up; set GITLAB_URL.');
      return oauthSignIn({ webUrl, paths: OAUTH_PATHS, scope: 'read_user', options, onSecret }, client);
    },
    webhooks: gitlabWebhooks,
    diagnose: () => diagnoseToken(connected),
  };
}

function openProject(project: Project): ForgeRepository {
  return {
    remote: project.remote(),
    hosts: [new URL(project.webUrl).hostname],
    issues: asTracker(gitlabTracker(project)),
    pullRequests: gitlabMergeRequests(project),
    branchExists: async (branch) =>
      (await project.find<{ name: string }>('/repository/branches/{branch}', { branch }))?.name === branch,
    readOnlyToken: async () => null,
    diagnose: () => diagnoseProject(project),
  };
}
