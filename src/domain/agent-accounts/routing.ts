import { PullwrightError } from '../../contract/index.js';
import { type Account, sameName, withAlias } from './account.js';
import type { Routing } from './types.js';
import { isModelId } from './validation.js';

function shortName(account: Account, model: string): string {
  return Object.entries(account.modelCustomLabels).find(([id]) => id === model)?.[1] ?? model;
}

function listedModel(account: Account, name: string): string | undefined {
  const find = (spell: (model: string) => string) =>
    account.supportedModels.find((model) => sameName(spell(model), name));
  return find((model) => shortName(account, model)) ?? find((model) => model) ?? find(withoutPrefix(account.type));
}

const withoutPrefix = (type: string) => (model: string) =>
  model.startsWith(`${type}-`) ? model.slice(type.length + 1) : model;

/** By alias, else the default or first agent of that type. */
export function findAgent(accounts: Account[], name: string): Account | undefined {
  const ofType = accounts.filter((account) => account.enabled && sameName(account.type, name));
  return withAlias(accounts, name) ?? ofType.find((account) => account.default) ?? ofType[0];
}

export const listsModel = (account: Account, name: string) => listedModel(account, name) !== undefined;

export function routeTo(account: Account, name?: string | null): Routing {
  const model = name?.trim() ? (listedModel(account, name) ?? name.trim()) : account.defaultModel;
  if (model === null || isModelId(model)) return { agent: account.alias, model };
  throw new PullwrightError('unknown_model', `"${model}" is not a model id; give a short name or the provider's id.`);
}

function labelsOf(account: Account): string[] {
  const base = `llm-${account.alias}`;
  return [base, ...account.supportedModels.map((model) => `${base}-${shortName(account, model)}`)];
}

/** `accounts` are the enabled ones, the default first. Aliases may hold hyphens, so each split is tried. */
export function routeLabel(accounts: Account[], label: string): Routing {
  const name = label.trim();
  const whole = findAgent(accounts, name);
  if (whole) return routeTo(whole);
  const splits = [...name.matchAll(/-/g)].reverse().flatMap(({ index }) => {
    const account = findAgent(accounts, name.slice(0, index));
    return account ? [{ account, model: name.slice(index + 1) }] : [];
  });
  const readings = [...splits, ...accounts.map((account) => ({ account, model: name }))];
  const match = readings.find(({ account, model }) => listsModel(account, model));
  if (match) return routeTo(match.account, match.model);
  const [nearest] = splits;
  if (nearest) {
    const { account, model } = nearest;
    const labels = labelsOf(account).join(', ');
    throw new PullwrightError('unknown_model', `${account.alias} has no model "${model}"; use one of ${labels}.`);
  }
  const labels = accounts.flatMap(labelsOf).join(', ');
  const remedy = labels ? `use one of ${labels}` : 'add one with `pullwright agent add`';
  throw new PullwrightError('unknown_agent', `The label llm-${name} names no agent; ${remedy}.`);
}
