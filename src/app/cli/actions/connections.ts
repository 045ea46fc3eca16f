import type { HostedForge, InputOf, OutputOf } from '../../../contract/index.js';
import { connect } from '../connection.js';
import { readSecret } from '../input.js';
import { type JsonOption, show, table } from '../terminal.js';

function forgesText(...forges: OutputOf<'connectForge'>[]): string {
  const rows = forges.map((each) => [each.forge, each.url, each.credentials, each.signIn, each.callbackUrl]);
  return table([['FORGE', 'ADDRESS', 'CREDENTIALS', 'SIGN-IN', 'OAUTH CALLBACK'], ...rows]);
}

export async function listForges(options: JsonOption): Promise<void> {
  const { forges } = await connect().listForges({});
  await show(options, forges, () => forgesText(...forges));
}

export async function connectForge(forge: HostedForge, options: JsonOption & { url?: string; clientId?: string }) {
  const { url, clientId } = options;
  const secret = clientId
    ? { clientSecret: await readSecret('The client secret') }
    : { token: await readSecret('The token') };
  await show(options, await connect().connectForge({ forge, url, clientId, ...secret }), forgesText);
}

export async function disconnectForge(forge: HostedForge, options: JsonOption): Promise<void> {
  await show(options, await connect().disconnectForge({ forge }), forgesText);
}

function webhookText({ host, format, minSeverity, lastError }: OutputOf<'getInboxWebhook'>): string {
  if (!host) return 'Inbox items are sent nowhere.';
  return [`Inbox items from ${minSeverity} up go to ${host}, as ${format}.`, lastError].filter(Boolean).join('\n');
}

export async function setWebhook(options: JsonOption & Omit<InputOf<'setInboxWebhook'>, 'url'>): Promise<void> {
  const { format, minSeverity } = options;
  const url = (await readSecret('The address')).trim();
  await show(options, await connect().setInboxWebhook({ url, format, minSeverity }), webhookText);
}

export async function getWebhook(options: JsonOption): Promise<void> {
  await show(options, await connect().getInboxWebhook({}), webhookText);
}

export async function removeWebhook(options: JsonOption): Promise<void> {
  await show(options, await connect().removeInboxWebhook({}), webhookText);
}
