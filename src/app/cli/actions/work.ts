import type { Client } from '../../../contract/index.js';
import { repositoryReference } from '../input.js';
import type { JsonOption } from '../terminal.js';

// What the actions for plans and goals have in common.

export const POLL_MS = 500;

export interface WaitOptions extends JsonOption {
  wait?: boolean;
}

export interface StartOptions extends WaitOptions {
  base?: string;
  agent?: string;
  model?: string;
  effort?: string;
  maxCost?: number;
  idempotencyKey?: string;
}

export async function startFields(client: Client, repo: string, options: StartOptions) {
  const { base: baseBranch, agent, model, effort, maxCost: maxCostUsd, idempotencyKey } = options;
  return {
    repository: await repositoryReference(client, repo),
    baseBranch,
    agent,
    model,
    effort,
    maxCostUsd,
    idempotencyKey,
  };
}

export interface ListOptions extends JsonOption {
  repo?: string;
  limit: number;
}

export async function listFields(client: Client, { repo, limit }: ListOptions) {
  return { repository: repo && (await repositoryReference(client, repo)), limit };
}

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

export const indented = (text: string) => text.replace(/^(?=.)/gm, '    ');
