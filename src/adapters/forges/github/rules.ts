import type { Finding } from '../../../contract/index.js';
import { tolerate } from '../rest/failures.js';
import { brokenRule, unreadableRules, unsignedCommits } from '../rest/rules.js';
import type { Scope } from '../rest/scope.js';
import type { PlannedPush } from '../types.js';

interface Rule {
  type: string;
  ruleset_id?: number;
  parameters?: { operator?: string; pattern?: string; negate?: boolean };
}

const EXEMPT = "Leave Pullwright's branches out of that ruleset, or let its account bypass it.";

const STOP_EVERY_PUSH: Record<string, string> = {
  creation: 'The branch may not be created.',
  update: 'The branch may not be pushed to.',
  pull_request: 'The branch takes changes only through pull requests.',
  merge_queue: 'The branch takes changes only through a merge queue.',
  required_status_checks: 'Checks must pass before a commit can be pushed.',
  required_deployments: 'A deployment must succeed before a commit can be pushed.',
  workflows: 'Workflows must pass before a commit can be pushed.',
};

const STOP_SOME_PUSHES: Record<string, string> = {
  required_linear_history: 'Merge commits are refused, so the base cannot be merged in.',
  commit_message_pattern: 'Commit messages must follow a pattern.',
  file_path_restriction: 'Some paths may not be changed.',
  file_extension_restriction: 'Some kinds of file may not be changed.',
  max_file_path_length: 'Long paths are refused.',
  max_file_size: 'Large files are refused.',
};

/** Null for a regular expression: those are RE2's, and one written for it could hang ours. */
function allows(
  { operator, pattern = '', negate = false }: NonNullable<Rule['parameters']>,
  text: string,
): boolean | null {
  const tests = {
    starts_with: text.startsWith(pattern),
    ends_with: text.endsWith(pattern),
    contains: text.includes(pattern),
  };
  const matches = tests[operator as keyof typeof tests] as boolean | undefined;
  return matches === undefined ? null : matches !== negate;
}

function patternFinding(
  branch: string,
  { parameters = {} }: Rule,
  what: string,
  text: string,
  remedy: string,
): Finding[] {
  const allowed = allows(parameters, text);
  if (allowed) return [];
  const rule = `${parameters.negate ? 'not ' : ''}${parameters.operator} ${parameters.pattern}`;
  const detail = `The ${what} ${text} ${allowed === null ? 'may break' : 'breaks'} the rule "${rule}".`;
  return [brokenRule(branch, detail, remedy, allowed === null ? 'warning' : 'problem')];
}

function aboutCommits(branch: string, rule: Rule, { signed, authorEmail }: PlannedPush): Finding[] {
  if (rule.type === 'required_signatures') return signed ? [] : [unsignedCommits(branch)];
  if (!rule.type.endsWith('_email_pattern')) return [];
  return patternFinding(branch, rule, 'address', authorEmail, 'Set PROPR_GIT_EMAIL to one that it allows.');
}

function aboutPushing(branch: string, rule: Rule): Finding[] {
  if (rule.type === 'branch_name_pattern') return patternFinding(branch, rule, 'name', branch, EXEMPT);
  const detail = STOP_EVERY_PUSH[rule.type] ?? STOP_SOME_PUSHES[rule.type];
  return detail ? [brokenRule(branch, detail, EXEMPT, rule.type in STOP_EVERY_PUSH ? 'problem' : 'warning')] : [];
}

/** Branch protection, the older kind of rule. */
async function aboutProtection(scope: Scope, branch: string): Promise<Finding[]> {
  const found = await scope.find<{ protection?: { enabled?: boolean } }>('/branches/{branch}', { branch });
  if (!found?.protection?.enabled) return [];
  const protection = await scope
    .get<{ required_signatures?: { enabled: boolean } }>('/branches/{branch}/protection', { branch })
    .catch(tolerate(403, 404));
  if (!protection) return [unreadableRules(branch)];
  return protection.required_signatures?.enabled ? [unsignedCommits(branch)] : [];
}

/** A branch's rules are listed whether or not we may bypass them; only the ruleset tells. */
async function withoutBypassed(scope: Scope, rules: Rule[]): Promise<Rule[]> {
  const bypassed = new Set<number | undefined>();
  for (const ruleset_id of new Set(rules.flatMap((rule) => rule.ruleset_id ?? []))) {
    const ruleset = await scope
      .get<{ current_user_can_bypass?: string }>('/rulesets/{ruleset_id}', { ruleset_id })
      .catch(tolerate(403, 404));
    if (['always', 'exempt'].includes(ruleset?.current_user_can_bypass ?? '')) bypassed.add(ruleset_id);
  }
  return rules.filter((rule) => !bypassed.has(rule.ruleset_id));
}

export async function brokenRules(scope: Scope, push: PlannedPush): Promise<Finding[]> {
  // 403: the plan has no rulesets. 404: an Enterprise Server from before them.
  const rulesOf = async (branch: string) =>
    (await scope.list<Rule>('/rules/branches/{branch}', { branch }).catch(tolerate(403, 404))) ?? [];
  const { headBranch, baseBranch } = push;
  return [
    ...(await withoutBypassed(scope, await rulesOf(headBranch))).flatMap((rule) => [
      ...aboutPushing(headBranch, rule),
      ...aboutCommits(headBranch, rule, push),
    ]),
    // Our bypass does not help the person who merges.
    ...(await rulesOf(baseBranch)).flatMap((rule) => aboutCommits(baseBranch, rule, push)),
    ...(push.signed ? [] : await aboutProtection(scope, baseBranch)),
  ];
}
