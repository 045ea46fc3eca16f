import type { AgentProfile } from '../accounts/index.js';
import { priceOf } from '../gateway/index.js';
import { type Finding, PullwrightError } from '../model/index.js';
import type { Attempt } from './attempt.js';
import type { PipelineParts } from './parts.js';

const ONE_TOKEN = { inputTokens: 1, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
const REMEDY = 'add its price to the setting model_prices, or choose another model';

/** The agent's model, if it has no price. An agent with no key or login bills nobody, and needs none. */
async function unpricedModel({ settings }: Pick<PipelineParts, 'settings'>, { billing, billedModel }: AgentProfile) {
  if (billing === 'none' || billedModel === null) return null;
  return (await priceOf(billedModel, ONE_TOKEN, (await settings.read()).model_prices)) === null ? billedModel : null;
}

/** For a capped run, before it spends anything. True when it had to warn. */
export async function warnOfUnknownPrice({ parts, context, lease }: Attempt, profile: AgentProfile): Promise<boolean> {
  const model = await unpricedModel(parts, profile);
  if (model === null) return false;
  const message = `The price of ${model} is unknown, so the spend cap cannot be enforced; ${REMEDY}.`;
  await context.record('budget.unenforceable', { model, message });
  const { id: taskId, repositoryId } = lease.task;
  await parts.inbox.add(parts.db, {
    key: `unpriced:${repositoryId}:${model}:${new Date().toISOString().slice(0, 10)}`,
    severity: 'warning',
    title: `No spend cap holds for ${profile.alias}`,
    body: message,
    taskId,
    repositoryId,
  });
  return true;
}

/** The agents that would bill a key for a default model that no cap can count. */
export async function diagnosePrices(parts: Pick<PipelineParts, 'accounts' | 'settings'>): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { alias, defaultModel } of await parts.accounts.list()) {
    const profile = await parts.accounts.profile({ agent: alias, model: defaultModel }).catch((error) => {
      // An agent that cannot run has a finding of its own.
      if (error instanceof PullwrightError) return null;
      throw error;
    });
    const model = profile?.billing === 'key' ? await unpricedModel(parts, profile) : null;
    if (model === null) continue;
    const detail = `The price of ${model} is unknown, so neither a spend cap nor the daily budget holds for it.`;
    findings.push({ subject: `agent ${alias}`, status: 'warning', detail, remedy: `To cap it, ${REMEDY}.` });
  }
  return findings;
}
