import { existsSync } from 'node:fs';
import { mkdtemp, rename, rm } from 'node:fs/promises';
import { type HostedForge, hostedForgeSchema, InvalidField, PullwrightError } from '../../../contract/index.js';
import { callbackUrl } from '../../../domain/access/index.js';
import { inTurn, requireSeen, revisionOf } from '../revisions.js';
import { createSample, sampleName, sampleTask } from '../sample.js';
import type { ApiParts, Handlers, RawHandlers } from '../types.js';

function refuseLogin(url: string | undefined): void {
  const { username, password } = url ? new URL(url) : { username: '', password: '' };
  if (username || password) throw new InvalidField('url', 'holds a login; give the address without it');
}

export function setupHandlers(parts: ApiParts) {
  const { db, access, connections, inboxWebhook, environment, repos, intake, tasks } = parts;

  async function describeWebhook() {
    const { lastError, ...settings } = await inboxWebhook.describe();
    return { ...settings, lastError, revision: revisionOf(settings) };
  }

  async function describe(forge: HostedForge, origin: string) {
    const { url = null, credentials, signIn, stored } = (await connections.refresh())[forge];
    const installUrl = stored?.app && !stored.app.installationId ? stored.app.installUrl : null;
    const connection = { forge, url, credentials, signIn, installUrl };
    return { ...connection, callbackUrl: callbackUrl(origin, forge), revision: revisionOf(connection) };
  }

  /** It appears whole or not at all, whoever else is making it. */
  async function sampleFolder(): Promise<string> {
    const folder = await sampleName(environment);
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

    async connectForge({ forge, url, token, clientId, clientSecret, revision }, _, { origin }) {
      refuseLogin(url);
      if (!clientId !== !clientSecret) {
        throw new InvalidField(clientId ? 'clientSecret' : 'clientId', 'is missing; an OAuth client has both');
      }
      const client = clientId && clientSecret ? { clientId, clientSecret } : undefined;
      requireSeen('The connection', revision, await describe(forge, origin));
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
      // Not watched, so that it is never offered for real work.
      const repository = await repos.add(await sampleFolder(), { watched: false });
      const submission = { repository, instruction, agent, overrides: { agentCommand }, requestedBy: caller.login };
      return tasks.detail((await intake.submit(submission)).task.id);
    },

    getInboxWebhook: describeWebhook,
    setInboxWebhook: ({ revision, ...webhook }) =>
      inTurn(db, async () => {
        refuseLogin(webhook.url);
        requireSeen('The webhook', revision, await describeWebhook());
        await inboxWebhook.set(webhook);
        return describeWebhook();
      }),
    async removeInboxWebhook() {
      await inboxWebhook.remove();
      return describeWebhook();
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
