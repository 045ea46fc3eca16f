import type { Finding } from '../../../contract/index.js';

export const brokenRule = (
  branch: string,
  detail: string,
  remedy: string,
  status: Finding['status'] = 'problem',
): Finding => ({
  subject: `branch ${branch}`,
  status,
  detail,
  remedy,
});

export const unsignedCommits = (branch: string) =>
  brokenRule(
    branch,
    'Commits must be signed.',
    "Set PROPR_SIGNING_KEY, and add its public key to the author's account.",
  );

export const unreadableRules = (branch: string) =>
  brokenRule(
    branch,
    'The branch is protected, and only an administrator can read how.',
    'If it requires signed commits, set PROPR_SIGNING_KEY.',
    'warning',
  );
