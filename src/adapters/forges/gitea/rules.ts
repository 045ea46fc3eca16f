import type { Finding } from '../../../contract/index.js';
import { tolerate } from '../rest/failures.js';
import { brokenRule, unreadableRules, unsignedCommits } from '../rest/rules.js';
import type { Scope } from '../rest/scope.js';
import type { PlannedPush } from '../types.js';

interface Protection {
  rule_name: string;
  enable_push: boolean;
  enable_push_whitelist: boolean;
  push_whitelist_usernames: string[] | null;
  push_whitelist_teams: string[] | null;
  require_signed_commits: boolean;
  protected_file_patterns: string;
}

function aboutPushing(branch: string, rule: Protection, login: string): Finding[] {
  const listed = !rule.enable_push_whitelist || rule.push_whitelist_usernames?.includes(login);
  if (rule.enable_push && listed) return [];
  const perhapsByTeam = rule.enable_push && rule.push_whitelist_teams?.length;
  const detail = `The rule ${rule.rule_name} does not name ${login} among those who may push.`;
  return [brokenRule(branch, detail, `Let ${login} push in that rule.`, perhapsByTeam ? 'warning' : 'problem')];
}

function aboutCommits(branch: string, rule: Protection, signed: boolean): Finding[] {
  const found = rule.require_signed_commits && !signed ? [unsignedCommits(branch)] : [];
  if (!rule.protected_file_patterns) return found;
  const detail = `These files may not be changed: ${rule.protected_file_patterns}.`;
  return [...found, brokenRule(branch, detail, 'List them under protected_paths in .propr/workflow.yml.', 'warning')];
}

export async function brokenRules(scope: Scope, { headBranch, baseBranch, signed }: PlannedPush): Promise<Finding[]> {
  const rules = await scope.get<Protection[]>('/branch_protections').catch(tolerate(403));
  if (!rules) {
    const base = await scope.find<{ protected: boolean }>('/branches/{branch}', { branch: baseBranch });
    return base?.protected && !signed ? [unreadableRules(baseBranch)] : [];
  }
  const { default: picomatch } = await import('picomatch');
  // They come in order of priority, and only the first that matches applies. Gitea's ** crosses a slash anywhere.
  const matches = (branch: string, glob: string) =>
    picomatch.isMatch(branch, glob.replaceAll('**', '{*,*/**/*}'), { dot: true });
  const [head, base] = [headBranch, baseBranch].map((branch) => rules.find((rule) => matches(branch, rule.rule_name)));
  const { login } = await scope.self();
  return [
    ...(head ? [...aboutPushing(headBranch, head, login), ...aboutCommits(headBranch, head, signed)] : []),
    ...(base ? aboutCommits(baseBranch, base, signed) : []),
  ];
}
