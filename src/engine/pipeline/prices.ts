import { priceOf } from '../../adapters/gateway/index.js';
import { type Finding, NO_TOKENS, PullwrightError } from '../../contract/index.js';
import type { PipelineParts } from './parts.js';

/** The agents that would bill a key for a default model that has no known price. */
export async function diagnosePrices(parts: Pick<PipelineParts, 'accounts' | 'settings'>): Promise<Finding[]> {
  const findings: Finding[] = [];
  const { model_prices: overrides } = await parts.settings.read();
  for (const { alias, defaultModel } of await parts.accounts.list()) {
    const profile = await parts.accounts.profile({ agent: alias, model: defaultModel }).catch((error) => {
      // An agent that cannot run has a finding of its own.
      if (error instanceof PullwrightError) return null;
      throw error;
    });
    const model = profile?.billing === 'key' ? profile.billedModel : null;
    if (model === null || !(await priceOf({ model, tokens: NO_TOKENS }, overrides)).cautious) continue;
    findings.push({
      subject: `agent ${alias}`,
      status: 'warning',
      detail: `The price of ${model} is unknown, so unless you host it, it is counted at a cautious one and reaches a cap early.`,
      remedy: 'Give its price in the setting model_prices.',
    });
  }
  return findings;
}
