import type { DraftIssue } from '../../contract/index.js';

/**
 * What an issue waits for. Where a dependency is passed over, as one that was skipped or removed, its own dependencies
 * take its place: the issue was planned on top of those too.
 */
export function effectiveDependencies(issues: DraftIssue[], keys: string[], isPassedOver: (key: string) => boolean) {
  const found = new Set(keys);
  for (const key of found) {
    if (isPassedOver(key))
      for (const next of issues.find((issue) => issue.key === key)?.dependsOn ?? []) found.add(next);
  }
  return [...found].filter((key) => !isPassedOver(key));
}

/** An edited draft, in which the order that went through a removed issue is kept, unless the edit reverses it. */
export function withInheritedDependencies(before: DraftIssue[], edited: DraftIssue[]): DraftIssue[] {
  const isRemoved = (key: string) => !edited.some((issue) => issue.key === key);
  const issues = edited.map((issue) => ({ ...issue, dependsOn: [...issue.dependsOn] }));
  const needs = (from: string, wanted: string) => {
    const found = new Set([from]);
    for (const key of found)
      for (const next of issues.find((each) => each.key === key)?.dependsOn ?? []) found.add(next);
    return found.has(wanted);
  };
  for (const issue of issues) {
    const lost = before.find(({ key }) => key === issue.key)?.dependsOn.filter(isRemoved) ?? [];
    for (const key of effectiveDependencies(before, lost, isRemoved)) {
      if (!needs(issue.key, key) && !needs(key, issue.key)) issue.dependsOn.push(key);
    }
  }
  return issues;
}
