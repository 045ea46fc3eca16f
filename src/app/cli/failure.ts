import { hasCode, messageOf } from '../../contract/index.js';
import { OutputClosed, say } from './terminal.js';

function isUsageOrConfiguration(error: unknown): boolean {
  return hasCode(
    error,
    'invalid_config',
    'database_damaged',
    'invalid_input',
    'invalid_workflow',
    'too_large',
    'not_found',
    'unauthenticated',
    'forbidden',
    'unknown_agent',
    'unknown_model',
    'unknown_branch',
    'agent_unavailable',
    'sandbox_unavailable',
    'forge_unauthorized',
    'forge_not_found',
    'git_unauthorized',
  );
}

export function reportFailure(error: unknown): void {
  if (error instanceof OutputClosed) return;
  say(`error: ${messageOf(error)}`, 'red');
  process.exitCode = isUsageOrConfiguration(error) ? 2 : 1;
}
