/** An issue or a pull request, as tables store it. */
export type ForgeSubject = `issue:${string}` | `pull:${number}`;

export const onIssue = (key: string): ForgeSubject => `issue:${key}`;
export const onPull = (number: number): ForgeSubject => `pull:${number}`;

export function parseSubject(subject: string): { issueKey: string } | { pullNumber: number } {
  const name = subject.slice(subject.indexOf(':') + 1);
  return subject.startsWith('pull:') ? { pullNumber: Number(name) } : { issueKey: name };
}
