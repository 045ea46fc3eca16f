import { createHash } from 'node:crypto';
import {
  type AgentAdapter,
  isSubscriptionToken,
  keyVariableOf,
  type LoginFile,
  serviceUpstreams,
} from '../../adapters/agents/index.js';
import type { ModelProtocol, ModelUpstream } from '../../adapters/gateway/index.js';
import type { Billing } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';
import type { Account } from './account.js';
import { managedDir, resolveConfigPath } from './folders.js';
import { type Login, readLogin } from './logins.js';
import type { AgentUpstream } from './types.js';
import { protocolOfKey, variableUpstreams } from './variable-keys.js';

/** How an agent reaches its provider. */
export interface Credentials {
  billing: Billing;
  accountKey: string;
  /** Completes "it uses …". */
  description: string;
  /** Those of the CLI come first. */
  upstreams: AgentUpstream[];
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

/** Null when it has nothing and needs something. */
export async function findCredentials(subject: Subject, model: string | null): Promise<Credentials | null> {
  const { account, adapter, environment } = subject;
  const ofVariables = adapter.keepsVariableKeys ? [] : variableUpstreams(account.envVars, adapter, environment);
  const credentials = await credentialsOfCli(subject, model, ofVariables);
  if (!credentials) return null;
  const forTools = ofVariables
    .filter(({ protocol }) => !credentials.upstreams.some((upstream) => upstream.protocol === protocol))
    .map((upstream) => ({ ...upstream, forTools: true }));
  return { ...credentials, upstreams: [...credentials.upstreams, ...forTools] };
}

/** What is the account's own comes before what the machine has. */
async function credentialsOfCli(
  subject: Subject,
  model: string | null,
  ofVariables: AgentUpstream[],
): Promise<Credentials | null> {
  const { account, adapter } = subject;
  const ofProtocol = (protocol: ModelProtocol | undefined) =>
    ofVariables.find((upstream) => upstream.protocol === protocol);
  if (account.providerUrl || account.providerKey) {
    const withKey = (upstream: AgentUpstream) => {
      const { key = null, isBearer } = ofProtocol(upstream.protocol) ?? {};
      return upstream.key === null && key !== null ? { ...upstream, key, isBearer } : upstream;
    };
    return throughGateway(ownUpstreams(subject).map(withKey), 'its own provider');
  }
  const { login, isOwn, config } = await findLogin(subject);
  const direct = (billing: Billing, identity: unknown, description: string, used: Login | null = null) => ({
    billing,
    accountKey: digest(identity),
    description,
    upstreams: [],
    login: used,
    config,
  });
  const used = new Set<AgentUpstream>();
  for (const [name, value] of Object.entries(account.envVars)) {
    const billing = value.trim() && adapter.billingOfVariable(name, model);
    if (!billing) continue;
    const upstream = ofProtocol(protocolOfKey(name));
    if (!upstream) return direct(billing, value, `${name} among its variables, which enters the sandbox`);
    used.add(upstream);
  }
  // A command has no CLI that would choose among them.
  const own = adapter.cli ? [...used] : ofVariables;
  if (own.length > 0) return throughGateway(own, 'a key among its variables');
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
    return adapter.protocols.map((protocol) => ({
      protocol,
      baseUrl: inForm(providerUrl, protocol),
      key,
      isOwnAddress: true,
    }));
  // A key without an address goes to one provider only.
  const isAnthropic = key?.startsWith('sk-ant-') && adapter.protocols.includes('anthropic');
  const isGoogle = key?.startsWith('AIza') && adapter.protocols.includes('gemini');
  const usual: ModelProtocol[] = isGoogle ? ['gemini'] : adapter.protocols.slice(0, 1);
  const protocols: ModelProtocol[] = isAnthropic ? ['anthropic'] : usual;
  return protocols.map((protocol) => ({ ...serviceUpstreams(environment)[protocol], key }));
}

/** People give a server's address with and without `/v1`; each protocol's SDK expects one of the two. */
function inForm(address: string, protocol: ModelProtocol): string {
  const { origin, pathname } = new URL(address);
  const path = pathname.replace(/\/$/, '');
  if (protocol === 'gemini') return origin + path.replace(/\/v1(beta)?$/, '');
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
  if (protocol && !adapter.login) return `set ${keyVariableOf(protocol)}`;
  return protocol ? `set ${keyVariableOf(protocol)}, or ${login}` : login;
}
