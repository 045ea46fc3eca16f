import type { Adapters } from '../../adapters/agents/index.js';
import { type AgentAccountInput, PullwrightError } from '../../contract/index.js';
import { type Account, sameName, withAlias } from './account.js';
import { checkCount, checkList, toAccount } from './validation.js';

const BOUND_TO_TYPE = {
  command: undefined,
  supportedModels: undefined,
  modelCustomLabels: undefined,
  defaultModel: undefined,
};

/** Each function gives the list of configured agents after one edit. */

export function replaced(stored: Account[], inputs: AgentAccountInput[], adapters: Adapters): Account[] {
  checkCount(inputs);
  const unclaimed = stored.filter(({ id }) => !inputs.some((input) => input.id === id));
  const earlier = ({ id, alias }: AgentAccountInput) =>
    id ? stored.find((account) => account.id === id) : withAlias(unclaimed, alias);
  const accounts = inputs.map((input) => toAccount(input, earlier(input), adapters));
  return checkList(accounts, adapters);
}

export function added(stored: Account[], input: AgentAccountInput, adapters: Adapters): Account[] {
  const account = toAccount(input, undefined, adapters);
  return checkList([...yieldDefault(stored, account), account], adapters);
}

export function updated(stored: Account[], before: Account, changes: Partial<AgentAccountInput>, adapters: Adapters) {
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  const lostDefault = changes.supportedModels && !changes.supportedModels.includes(before.defaultModel ?? '');
  const retyped = changes.type && !sameName(changes.type, before.type);
  const kept = { ...before, ...(lostDefault && { defaultModel: undefined }), ...(retyped && BOUND_TO_TYPE) };
  const input = { ...kept, ...given, id: before.id };
  const account = toAccount(input, before, adapters);
  const others = yieldDefault(stored, account).map((other) =>
    sameName(other.fallbackAgent ?? '', before.alias) ? { ...other, fallbackAgent: account.alias } : other,
  );
  const position = stored.findIndex(({ id }) => id === before.id);
  return checkList(position < 0 ? [...others, account] : others.with(position, account), adapters);
}

export function removed(stored: Account[], account: Account, adapters: Adapters): Account[] {
  if (account.discovered) {
    throw new PullwrightError(
      'invalid_input',
      `${account.alias} was found on this machine, not added; disable it, or uninstall its CLI.`,
    );
  }
  const rest = stored.filter(({ id }) => id !== account.id);
  return checkList(rest, adapters);
}

function yieldDefault(accounts: Account[], newcomer: Account): Account[] {
  return newcomer.default ? accounts.map((account) => ({ ...account, default: false })) : accounts;
}
