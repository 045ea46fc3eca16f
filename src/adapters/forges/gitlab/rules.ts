import type { Finding } from '../../../contract/index.js';
import { refusedWith, tolerate } from '../rest/failures.js';
import { brokenRule, unreadableRules, unsignedCommits } from '../rest/rules.js';
import type { PlannedPush } from '../types.js';
import type { Project } from './project.js';

interface Protection {
  name: string;
  /** Level 0 is "no one". */
  push_access_levels: { access_level: number | null; user_id?: number | null; group_id?: number | null }[];
}

interface PushRule {
  reject_unsigned_commits?: boolean | null;
  branch_name_regex?: string | null;
  author_email_regex?: string | null;
}

/** The only wildcard is `*`, which crosses slashes. */
const covers = (rule: string, branch: string) =>
  new RegExp(`^${rule.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`).test(branch);

/** A pattern in a form that only RE2 knows is left to the push. */
function breaks(pattern: string | null | undefined, text: string): boolean {
  try {
    return Boolean(pattern && !/\\[AzpQ]|\[\[:/.test(pattern) && !new RegExp(pattern).test(text));
  } catch {
    return false;
  }
}

/** Of the rules that cover a branch, the most permissive applies. */
async function aboutProtection(project: Project, branch: string): Promise<Finding[]> {
  const all = await project.list<Protection>('/protected_branches').catch(tolerate(403));
  const rules = (all ?? []).filter(({ name }) => covers(name, branch));
  if (rules.length === 0) return [];
  const self = await project.self();
  const role = await project.roleOf(self);
  const grants = rules.flatMap((rule) => rule.push_access_levels);
  const allowed = grants.some(({ access_level, user_id, group_id }) =>
    user_id || group_id ? user_id === self.id : access_level && access_level <= role,
  );
  if (allowed) return [];
  const detail = `The rule ${rules[0]?.name} does not let ${self.login} push.`;
  const status = grants.some(({ group_id }) => group_id) ? 'warning' : 'problem';
  return [brokenRule(branch, detail, `Allow ${self.login} to push in that rule.`, status)];
}

async function aboutPushRule(project: Project, push: PlannedPush): Promise<Finding[]> {
  const { headBranch, baseBranch, signed, authorEmail } = push;
  let rule: PushRule | null;
  try {
    // Push rules are a paid feature, and only a Maintainer may read them.
    rule = await project.get<PushRule | null>('/push_rule').catch(tolerate(404));
  } catch (error) {
    if (!refusedWith(error, 403)) throw error;
    const base = await project.find<{ protected: boolean }>('/repository/branches/{branch}', { branch: baseBranch });
    return base?.protected && !signed ? [unreadableRules(baseBranch)] : [];
  }
  const found = rule?.reject_unsigned_commits && !signed ? [unsignedCommits(headBranch)] : [];
  if (breaks(rule?.branch_name_regex, headBranch)) {
    const detail = `Branch names must match ${rule?.branch_name_regex}.`;
    found.push(brokenRule(headBranch, detail, "Allow such names in the project's push rules."));
  }
  if (breaks(rule?.author_email_regex, authorEmail)) {
    const detail = `An author's address must match ${rule?.author_email_regex}.`;
    found.push(brokenRule(headBranch, detail, 'Set PROPR_GIT_EMAIL to one that does.'));
  }
  return found;
}

export async function brokenRules(project: Project, push: PlannedPush): Promise<Finding[]> {
  return [...(await aboutProtection(project, push.headBranch)), ...(await aboutPushRule(project, push))];
}
