import type { Comment } from '../../adapters/trackers/index.js';
import { paragraphs, visibleText } from '../../platform/markdown/index.js';
import { placeText, type Remark } from '../conversation/index.js';

/** Something that the agent is told as a maintainer's word. */
export interface Said {
  body: string;
  uploads?: string[];
  at?: number;
  /** Of a comment on a line. */
  thread?: string;
}

export type ThreadPost = Comment & Pick<Remark, 'place' | 'thread'>;

/** For a prompt. Those that show nothing are left out. */
export async function commentEntries(comments: ThreadPost[]): Promise<{ at: number; text: string }[]> {
  const entries = [];
  for (const { author, body, place, createdAt } of comments) {
    const text = await visibleText(body);
    const heading = `### ${author?.login ?? 'Someone'} wrote${place ? ` on ${placeText(place)}` : ''}`;
    if (text) entries.push({ at: createdAt, text: paragraphs(heading, text) });
  }
  return entries;
}
