import { randomUUID } from 'node:crypto';
import type { Adapters, AgentAdapter } from '../../adapters/agents/index.js';
import { type AgentAccountInput, PullwrightError, REDACTED } from '../../contract/index.js';
import { type Account, adapterOf, sameName, withAlias } from './account.js';
import { checkConfigPath } from './folders.js';

const NAME = /^[a-z0-9][\w.-]{0,63}$/i;
const NAME_RULE = 'use up to 64 letters, digits, dots, hyphens and underscores, starting with a letter or digit';
const MAX_AGENTS = 100;
const MAX_ENTRIES = 200;
/** Linux refuses a variable or an argument of 128 KiB. */
const MAX_VALUE_BYTES = 100_000;

function ensure(condition: unknown, message: string): asserts condition {
  if (!condition) throw new PullwrightError('invalid_input', message);
}

const trimmed = (value: string | null | undefined) => value?.trim() || null;
const fitsProcess = (value: string) => !value.includes('\0') && Buffer.byteLength(value) <= MAX_VALUE_BYTES;
const repeated = (names: string[]) => names.find((name, index) => names.findIndex((n) => sameName(n, name)) < index);

/** A model id becomes an argument, so it must not look like a flag. */
export const isModelId = (model: string) => /^[^\s\p{C}-]\P{C}{0,199}$/u.test(model);

/** `stored` is the agent with the same id, whose secrets `[REDACTED]` and omitted fields keep. */
export function toAccount(input: AgentAccountInput, stored: Account | undefined, adapters: Adapters): Account {
  const type = input.type.trim().toLowerCase();
  const adapter = adapterOf(adapters, type);
  const account: Account = {
    id: trimmed(input.id) ?? stored?.id ?? randomUUID(),
    alias: input.alias.trim(),
    type,
    enabled: input.enabled ?? true,
    default: input.default ?? false,
    command: trimmed(input.command),
    configPath: trimmed(input.configPath),
    dockerImage: trimmed(input.dockerImage),
    ...modelsOf(input, adapter),
    envVars: envVarsOf(input, stored),
    providerUrl: trimmed(input.providerUrl),
    providerKey: providerKeyOf(input, stored),
    fallbackAgent: trimmed(input.fallbackAgent),
    discovered: false,
  };
  checkAccount(account, adapter);
  return account;
}

function checkAccount(account: Account, adapter: AgentAdapter): void {
  const { id, alias, type, command, configPath, dockerImage, providerUrl, providerKey } = account;
  ensure(NAME.test(alias), `"${alias}" cannot be an agent's alias; ${NAME_RULE}.`);
  ensure(NAME.test(id), `"${id}" cannot be an agent's id; ${NAME_RULE}.`);
  ensure(adapter.cli || command, `The agent ${alias} has no shell line to run; give one with --command.`);
  ensure(!adapter.cli || !command, `A ${type} agent takes no shell line; leave it out, or use the type command.`);
  ensure(fitsProcess(command ?? ''), `The shell line of ${alias} is over 100 kB or holds a NUL; put it in a script.`);
  ensure(/^\w[\w./:@-]*$/.test(dockerImage ?? 'none'), `"${dockerImage}" is not an image; give one like name:tag.`);
  if (configPath) checkConfigPath(configPath, id);
  ensure(
    adapter.protocols.length > 0 || !(providerUrl || providerKey),
    `A ${type} agent cannot use the model gateway; leave out its provider URL and key, and log it in.`,
  );
  ensure(
    !providerUrl || (/^https?:\/\/[^/@?#\s]+(\/[^?#\s]*)?$/i.test(providerUrl) && URL.canParse(providerUrl)),
    `The provider URL of ${alias} is not valid; give an http or https address without password or query.`,
  );
}

function modelsOf(input: AgentAccountInput, adapter: AgentAdapter) {
  const listed = input.supportedModels?.map((model) => model.trim()) ?? Object.keys(adapter.models);
  const usualDefault = listed.find((model) => model === adapter.defaultModel) ?? input.supportedModels?.[0];
  const defaultModel = trimmed(input.defaultModel === undefined ? usualDefault : input.defaultModel);
  const labels = Object.entries(input.modelCustomLabels ?? adapter.models);
  const supportedModels = [...new Set(defaultModel ? [...listed, defaultModel] : listed)];
  ensure(supportedModels.length <= MAX_ENTRIES, `An agent can list ${MAX_ENTRIES} models; remove some.`);
  for (const model of supportedModels) ensure(isModelId(model), `"${model}" is not a model id; give the provider's.`);
  const named = labels.filter(([model, name]) => supportedModels.includes(model) && name.trim());
  const modelCustomLabels = Object.fromEntries(named.map(([model, name]) => [model, name.trim()]));
  const names = Object.values(modelCustomLabels);
  for (const name of names) ensure(NAME.test(name), `"${name}" cannot be a model's short name; ${NAME_RULE}.`);
  ensure(!repeated(names), `Two models have the short name "${repeated(names)}"; rename one.`);
  return { supportedModels, modelCustomLabels, defaultModel };
}

/** A new value that was pasted beside the marker would be stored with it, and replace the one that worked. */
function ensureNoMarker(given: string, subject: string): void {
  ensure(
    given === REDACTED || !given.includes(REDACTED),
    `${subject} has ${REDACTED} in it; give the new value alone, or the marker alone to keep the stored one.`,
  );
}

function envVarsOf({ alias, envVars }: AgentAccountInput, stored: Account | undefined): Record<string, string> {
  if (!envVars) return stored?.envVars ?? {};
  const kept = new Map(Object.entries(stored?.envVars ?? {}));
  const entries = Object.entries(envVars);
  ensure(entries.length <= MAX_ENTRIES, `An agent can have ${MAX_ENTRIES} variables; remove some.`);
  return Object.fromEntries(
    entries.map(([name, given]) => {
      // The name is not quoted: a mistyped one may be a value.
      ensure(/^[A-Za-z_]\w{0,255}$/.test(name), `A variable of ${alias} has a wrong name; use letters, digits and _.`);
      const value = given === REDACTED ? kept.get(name) : given;
      ensure(value !== undefined, `${name} of ${alias} is ${REDACTED} but has no stored value; give the real one.`);
      ensureNoMarker(given, `${name} of ${alias}`);
      ensure(fitsProcess(value), `${name} of ${alias} is over 100 kB or holds a NUL; give a shorter text.`);
      return [name, value];
    }),
  );
}

function providerKeyOf({ alias, providerKey }: AgentAccountInput, stored: Account | undefined): string | null {
  if (providerKey === undefined) return stored?.providerKey ?? null;
  ensureNoMarker(providerKey ?? '', `The provider key of ${alias}`);
  const key = providerKey === REDACTED ? (stored?.providerKey ?? undefined) : trimmed(providerKey);
  ensure(key !== undefined, `The provider key of ${alias} is ${REDACTED} but none is stored; give the real one.`);
  ensure(
    key === null || /^[\x21-\x7e]{1,16384}$/.test(key),
    `The provider key of ${alias} holds spaces or unusual characters; paste it again.`,
  );
  return key;
}

export function checkCount(agents: unknown[]): void {
  ensure(agents.length <= MAX_AGENTS, `There can be ${MAX_AGENTS} agents; remove some.`);
}

/** The rules that span agents. */
export function checkList(accounts: Account[], adapters: Adapters): Account[] {
  checkCount(accounts);
  const alias = repeated(accounts.map((account) => account.alias));
  ensure(!alias, `There is already an agent called ${alias}; choose another alias, or remove that agent first.`);
  const id = repeated(accounts.map((account) => account.id));
  ensure(!id, `Two agents have the id ${id}; leave the id out for a new agent.`);
  ensure(accounts.filter((account) => account.default).length <= 1, 'Several agents are the default; mark only one.');
  for (const { alias, fallbackAgent } of accounts) {
    if (!fallbackAgent) continue;
    ensure(!sameName(alias, fallbackAgent), `${alias} cannot be its own fallback; name another agent.`);
    ensure(
      withAlias(accounts, fallbackAgent) ?? adapters.get(fallbackAgent.toLowerCase())?.cli,
      `${alias} falls back to ${fallbackAgent}, which would not exist; change its fallback agent first.`,
    );
  }
  return accounts;
}
