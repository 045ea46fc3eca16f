import { existsSync } from 'node:fs';
import { mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type HostedForge, hostedForgeSchema, PullwrightError } from '../../../contract/index.js';
import { callbackUrl } from '../../../domain/access/index.js';
import { InvalidField } from '../errors.js';
import { createSample, sampleTask } from '../sample.js';
import type { ApiParts, Handlers, RawHandlers } from '../types.js';

function refuseLogin(url: string | undefined): void {
  const { username, password } = url ? new URL(url) : { username: '', password: '' };
  if (username || password) throw new InvalidField('url', 'holds a login; give the address without it');
}

export function setupHandlers(parts: ApiParts) {
  const { access, connections, inboxWebhook, environment, repos, intake, tasks } = parts;

  async function describe(forge: HostedForge, origin: string) {
    const { url = null, credentials, signIn, stored } = (await connections.refresh())[forge];
    const installUrl = stored?.app && !stored.app.installationId ? stored.app.installUrl : null;
    return { forge, url, credentials, signIn, installUrl, callbackUrl: callbackUrl(origin, forge) };
  }

  /** It appears whole or not at all, whoever else is making it. */
  async function sampleFolder(): Promise<string> {
    const folder = join(environment.dataDir, 'sample');
    if (existsSync(folder)) return folder;
    const draft = await mkdtemp(`${folder}-`);
    try {
      await createSample(draft, environment);
      await rename(draft, folder);
    } catch (error) {
      await rm(draft, { recursive: true, force: true });
      if (!existsSync(folder)) throw error;
    }
    return folder;
  }

  return {
    async listForges(_input, _caller, { origin }) {
      return { forges: await Promise.all(hostedForgeSchema.options.map((forge) => describe(forge, origin))) };
    },

    async connectForge({ forge, url, token, clientId, clientSecret }, _, { origin }) {
      refuseLogin(url);
      if (!clientId !== !clientSecret) {
        throw new InvalidField(clientId ? 'clientSecret' : 'clientId', 'is missing; an OAuth client has both');
      }
      const client = clientId && clientSecret ? { clientId, clientSecret } : undefined;
      await connections.connect(forge, { url, token, client });
      return describe(forge, origin);
    },

    async disconnectForge({ forge }, _, { origin }) {
      await connections.disconnect(forge);
      return describe(forge, origin);
    },

    startGitHubApp: ({ organization }, { memberId }, { origin }) =>
      access.githubApp.start(memberId, origin, organization),

    async runSample({ agent }, caller) {
      if (parts.leavesTasksToOthers) {
        const problem = 'The sample is a folder on this machine, which runs no task';
        throw new PullwrightError('conflict', `${problem}; add a repository from a forge instead.`);
      }
      const { prompt: instruction, agentCommand } = await sampleTask(agent);
      const repository = await repos.add(await sampleFolder(), { watched: true });
      const submission = { repository, instruction, agent, overrides: { agentCommand }, requestedBy: caller.login };
      return tasks.detail((await intake.submit(submission)).task.id);
    },

    getInboxWebhook: () => inboxWebhook.describe(),

    async setInboxWebhook(webhook) {
      refuseLogin(webhook.url);
      await inboxWebhook.set(webhook);
      return inboxWebhook.describe();
    },

    async removeInboxWebhook() {
      await inboxWebhook.remove();
      return inboxWebhook.describe();
    },
  } satisfies Partial<Handlers>;
}

export function githubAppHandlers({ access: { githubApp } }: ApiParts) {
  return {
    finishGitHubApp: async (context, { memberId }) =>
      context.redirect(await githubApp.finish(memberId, context.req.query())),

    async installGitHubApp(context) {
      const id = context.req.query('installation_id') ?? '';
      if (!/^\d{1,18}$/.test(id)) {
        throw new InvalidField('installation_id', "is missing; the organisation's owner must approve the installation");
      }
      await githubApp.install(id);
      return context.redirect('/setup');
    },
  } satisfies Partial<RawHandlers>;
}
