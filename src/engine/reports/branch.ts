import { createHash } from 'node:crypto';
import type { Task } from '../tasks/index.js';

function slug(text: string, limit: number): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return (plain.match(/[a-z\d]+/g) ?? []).join('-').slice(0, limit).replace(/-$/, '');
}

/** `<issue>/<model>-<title>-<YYYYMMDD-HHMM>-<suffix>`, the same each time that it is asked for a task. */
export function branchName(task: Pick<Task, 'id' | 'issueKey' | 'agent' | 'model' | 'title' | 'createdAt'>): string {
  const time = task.createdAt.slice(0, 16).replace(/[-:]/g, '').replace('T', '-');
  const random = BigInt(`0x${createHash('sha256').update(task.id).digest('hex')}`).toString(36);
  // With no issue number to tell them apart, many submissions of one minute can share all the rest.
  const suffix = random.slice(task.issueKey === null ? -6 : -3);
  const parts = [slug(task.model ?? task.agent ?? '', 40), slug(task.title, 25), time, suffix];
  return `${slug(task.issueKey ?? '', 40) || 'pullwright'}/${parts.filter(Boolean).join('-')}`;
}
