import { withdrawApprovals } from '../../features/automations/index.js';
import { restoreExport } from '../../features/backup/index.js';
import type { Environment } from '../../platform/config/index.js';

/** Replaces the instance with an export. */
export function restore(environment: Environment, path: string, { overwrite = false } = {}) {
  return restoreExport(environment, path, { overwrite, last: withdrawApprovals });
}
