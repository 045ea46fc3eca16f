import { createHash } from 'node:crypto';
import {
  type AgentAdapter,
  isSubscriptionToken,
  keyVariableOf,
  type LoginFile,
  serviceUpstreams,
} from '../agents/index.js';
import type { Environment } from '../config/index.js';
import type { ModelProtocol, ModelUpstream } from '../gateway/index.js';
import type { Billing } from '../model/index.js';
import type { Account } from './account.js';
import { managedDir, resolveConfigPath } from './folders.js';
import { type Login, readLogin } from './logins.js';

/** How an agent reaches its provider. */
export interface Credentials {
  billing: Billing;
  accountKey: string;
  /** Completes "it uses …". */
  description: string;
  upstreams: ModelUpstream[];
  login: Login | null;
  /** The CLI's configuration, for a run that talks to its provider itself. */
  config: LoginFile[];
}

interface Subject {
  account: Account;
  adapter: AgentAdapter;
  environment: Environment;
}

const digest = (identity: unknown) => createHash('sha256').update(JSON.stringify(identity)).digest('hex').slice(0, 24);

/** What is the account's own comes before what the machine has. Null when it has nothing and needs something. */
export async function findCredentials(subject: Subject, model: string | null): Promise<Credentials | null> {
  const { account, adapter } = subject;
  if (account.providerUrl || account.providerKey) return throughGateway(ownUpstreams(subject), 'its own provider');
  const { login, isOwn, config } = await findLogin(subject);
  const direct = (billing: Billing, identity: unknown, description: string, used: Login | null = null) => ({
    billing,
    accountKey: digest(identity),
    description,
    upstreams: [],
    login: used,
    config,
  });
  for (const [name, value] of Object.entries(account.envVars)) {
    const billing = value && adapter.billingOfVariable(name, model);
    if (billing) return direct(billing, value, `${name} among its variables, which enters the sandbox`);
  }
  const shared = sharedUpstreams(subject, model);
  if (login && (isOwn || shared.length === 0 || login.spec.preferredFor?.(model))) {
    return direct(login.facts.billing, login.source, `the login in ${login.source}`, login);
  }
  if (shared.length > 0) return throughGateway(shared, "the service's key or token");
  return adapter.needsCredentials
    ? null
    : direct('none', ['agent', account.id], 'only free models, or a provider of its own configuration');
}

export async function findLogin({ account, adapter: { login: spec }, environment }: Subject) {
  if (!spec) return { login: null, isOwn: false, config: [] };
  const { configPath, envVars, id } = account;
  const ownDir = configPath ? resolveConfigPath(environment, configPath) : managedDir(environment, id);
  const own = await readLogin(spec, ownDir, envVars);
  if (own || configPath) return { login: own, isOwn: true, config: spec.files(ownDir, envVars).config };
  const login = await readLogin(spec, spec.hostDir, envVars);
  return { login, isOwn: false, config: spec.files(spec.hostDir, envVars).config };
}

function throughGateway(upstreams: ModelUpstream[], origin: string): Credentials {
  const names = upstreams.map(({ protocol }) => protocol).join(', ');
  return {
    billing: upstreams.every(({ key }) => isSubscriptionToken(key)) ? 'subscription' : 'key',
    accountKey: digest(upstreams.map(({ baseUrl, key }) => [baseUrl, key])),
    description: `${origin} through the model gateway (${names})`,
    upstreams,
    login: null,
    config: [],
  };
}

function ownUpstreams({ account: { providerUrl, providerKey: key }, adapter, environment }: Subject): ModelUpstream[] {
  if (providerUrl)
    return adapter.protocols.map((protocol) => ({ protocol, baseUrl: inForm(providerUrl, protocol), key }));
  // A key without an address goes to one provider only.
  const isAnthropic = key?.startsWith('sk-ant-') && adapter.protocols.includes('anthropic');
  const protocols: ModelProtocol[] = isAnthropic ? ['anthropic'] : adapter.protocols.slice(0, 1);
  return protocols.map((protocol) => ({ ...serviceUpstreams(environment)[protocol], key }));
}

/** People give a server's address with and without `/v1`; each protocol's SDK expects one of the two. */
function inForm(address: string, protocol: ModelProtocol): string {
  const { origin, pathname } = new URL(address);
  const path = pathname.replace(/\/$/, '');
  return origin + (protocol === 'anthropic' ? path.replace(/\/v1$/, '') : path || '/v1');
}

function sharedUpstreams({ adapter, environment }: Subject, model: string | null): ModelUpstream[] {
  const all = serviceUpstreams(environment);
  return adapter
    .serviceProtocols(model)
    .map((protocol) => ({ ...all[protocol], key: all[protocol].key ?? adapter.subscriptionToken ?? null }))
    .filter(({ key }) => key !== null);
}

export function credentialsRemedy(account: Account, adapter: AgentAdapter): string {
  const [protocol] = adapter.protocols;
  const login = `run \`pullwright agent login ${account.alias}\``;
  return protocol ? `set ${keyVariableOf(protocol)}, or ${login}` : login;
}
