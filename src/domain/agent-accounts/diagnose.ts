import type { AgentAdapter } from '../../adapters/agents/index.js';
import type { Finding } from '../../contract/index.js';
import type { Account } from './account.js';
import { type Credentials, credentialsRemedy } from './credentials.js';
import type { MissingCli } from './roster.js';
import type { Readiness } from './types.js';

const BILLING = { key: 'Bills a key', subscription: 'Bills a subscription', none: 'Has no key or login' };

export interface Examined {
  account: Account;
  adapter: AgentAdapter;
  missing: MissingCli | null;
  credentials: Credentials | null;
}

export function diagnose(agents: Examined[]): Finding[] {
  const findings = agents.map(findingOf);
  if (findings.some(({ status }) => status === 'ok')) return findings;
  const remedy = 'Install a CLI and give it a key or login, or use `pullwright agent add`.';
  return [...findings, { subject: 'agents', status: 'warning', detail: 'No agent is ready to work.', remedy }];
}

export function diagnoseAtWorkers(accounts: Account[], offered: Map<string, Readiness>): Finding[] {
  if (offered.size === 0) {
    const remedy = 'Start `pullwright worker`, and run `pullwright doctor` on its machine.';
    return [{ subject: 'agents', status: 'problem', detail: 'No worker has offered an agent.', remedy }];
  }
  return accounts.map((account) => {
    const lack = lackAtWorkers(account, offered.get(account.alias) ?? 'no_cli');
    const status = lack ? (account.discovered ? 'warning' : 'problem') : 'ok';
    return { subject: `agent ${account.alias}`, status, detail: lack ?? 'A worker can run it.' };
  });
}

export function lackAtWorkers({ alias }: Account, readiness: Readiness): string | null {
  const remedy = "`pullwright doctor` on a worker's machine says what to do";
  if (readiness === 'no_cli') return `No worker has the CLI of ${alias}; ${remedy}.`;
  return readiness === 'nothing' ? `No worker has a key or a login for ${alias}; ${remedy}.` : null;
}

function findingOf({ account, adapter, missing, credentials }: Examined): Finding {
  const subject = `agent ${account.alias}`;
  // Nobody needs every CLI: only an agent that was asked for can be a problem.
  const status = account.discovered ? 'warning' : 'problem';
  if (missing)
    return { subject, status, detail: `${missing.problem}.`, remedy: `Install it with \`${missing.command}\`.` };
  if (!credentials) {
    const remedy = `To use it, ${credentialsRemedy(account, adapter)}.`;
    return { subject, status, detail: 'It has neither a key nor a login.', remedy };
  }
  if (!adapter.cli && credentials.billing === 'none') {
    return { subject, status: 'ok', detail: 'Runs its own command; what that spends is not metered.' };
  }
  const turns = credentials.login?.facts.rotates
    ? " That login runs one task at a time, since two runs would spend each other's refresh token."
    : '';
  return {
    subject,
    status: 'ok',
    detail: `${BILLING[credentials.billing]}: it uses ${credentials.description}.${turns}`,
  };
}
