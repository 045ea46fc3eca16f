import { holds } from './expressions.js';

type Variables = Record<string, string>;

const COMMON = { CI: 'true', CI_DEFAULT_BRANCH: 'main', CI_COMMIT_REF_NAME: 'change' };

/** A change is checked by a merge request's pipeline, or by that of its branch. */
const PIPELINES: { refs: string; variables: Variables }[] = [
  {
    refs: 'merge_requests',
    variables: {
      ...COMMON,
      CI_PIPELINE_SOURCE: 'merge_request_event',
      CI_MERGE_REQUEST_ID: '1',
      CI_MERGE_REQUEST_IID: '1',
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
    },
  },
  { refs: 'branches', variables: { ...COMMON, CI_PIPELINE_SOURCE: 'push', CI_COMMIT_BRANCH: 'change' } },
];

const field = (value: unknown, key: string): unknown => (value as Record<string, unknown> | null | undefined)?.[key];

export function runsForMergeRequests(job: Record<string, unknown>, own: Variables): boolean {
  const isAutomatic = (when: unknown) => !/^(never|manual|on_failure)$/.test(String(when));
  return PIPELINES.some(({ refs, variables }) => {
    if (Array.isArray(job.rules)) {
      const rule = job.rules.find((each) => isTrue(field(each, 'if'), { ...own, ...variables }));
      return (
        rule !== undefined && isAutomatic(field(rule, 'when') ?? job.when) && field(rule, 'allow_failure') !== true
      );
    }
    const refsIn = (value: unknown) => (Array.isArray(value) ? value : field(value, 'refs'));
    const names = (list: unknown) => Array.isArray(list) && (list.includes(refs) || list.includes('pushes'));
    return isAutomatic(job.when) && names(refsIn(job.only) ?? ['branches']) && !names(refsIn(job.except));
  });
}

/** Written as an expression of Actions, which has the same operators. A repository's patterns are not run: none matches. */
function isTrue(condition: unknown, env: Variables): boolean {
  if (typeof condition !== 'string') return true;
  const expression = condition.replace(
    /\$\{?\w+\}?\s*([=!])~\s*(?:\/(?:\\.|[^/\\])*\/\w*|\$\w+)|\$\{?(\w+)\}?|"([^"]*)"|'[^']*'/g,
    (whole, operator?: string, name?: string, text?: string) => {
      if (operator) return String(operator === '!');
      if (name) return `env['${name}']`;
      return text === undefined ? whole : `'${text.replaceAll("'", "''")}'`;
    },
  );
  return holds(expression, { env, matrix: {}, inputs: {}, event: 'push' });
}
