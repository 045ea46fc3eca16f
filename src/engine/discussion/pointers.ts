import { bareLogin, mentionsIn } from '../intake/index.js';
import type { Said, ThreadPost } from './posts.js';

const MAX_REFERENCES = 10;
/** A shorter line may be anyone's. */
const MIN_QUOTED_CHARS = 20;
const MAX_QUOTED_LINES = 50;

export interface Reference {
  key: string;
  /** The address said so. A number alone may be an issue's too. */
  isPull: boolean;
  /** The key, or `!1` for a merge request, which GitLab counts apart from issues. */
  id: string;
}

const escaped = (text: string) => text.replace(/[^\w/]/g, '\\$&');
const withoutCode = (text: string) => text.replace(/^(```|~~~)[\s\S]*?^\1|`[^`\n]*`/gm, ' ');

/** The issues and pull requests of this repository that the texts name, first ones first. */
export function referencesIn(texts: string[], repository: string, issueKey: string | null): Reference[] {
  const name = escaped(repository);
  const prefix = /^(\w+-)\d+$/.exec(issueKey ?? '')?.[1];
  const pattern = new RegExp(
    String.raw`(?:(?<![\w/&.-])(?:${name})?([#!])|/${name}/(?:-/)?(issues|pulls?|merge_requests)/)([1-9]\d{0,7})\b${prefix ? String.raw`|\b(${prefix}\d+)\b` : ''}`,
    'gi',
  );
  const found = texts.flatMap((text) =>
    Array.from(withoutCode(text).matchAll(pattern), ([, sign, path = 'issues', number, key = number ?? '']) => {
      const isApart = sign === '!' || path.toLowerCase() === 'merge_requests';
      return { key, isPull: isApart || path.toLowerCase() !== 'issues', id: isApart ? `!${key}` : key };
    }),
  );
  return [...new Map(found.map((reference) => [reference.id, reference])).values()].slice(0, MAX_REFERENCES);
}

/** Those of the posts that a maintainer links to, quotes, names the author of, or answers in their thread. */
export function pointedTo<Post extends ThreadPost>(posts: Post[], said: Said[], { onlyLinked = false } = {}): Post[] {
  const pointers = said.map(({ body, at = 0, thread }) => ({
    at,
    thread,
    ids: Array.from(body.matchAll(/#(?:issuecomment-|discussion_r|pullrequestreview-|note_|r)(\d+)/g), ([, id]) => id),
    logins: mentionsIn(withoutCode(body)),
    quoted: Array.from(body.matchAll(/^>[> ]*(.*)$/gm), ([, line = '']) => line.trim())
      .filter((line) => line.length >= MIN_QUOTED_CHARS)
      .slice(0, MAX_QUOTED_LINES),
  }));
  return posts.filter(({ id, author, body, createdAt, thread }) =>
    pointers.some(
      (pointer) =>
        pointer.ids.includes(String(id)) ||
        (!onlyLinked &&
          createdAt <= pointer.at &&
          ((thread !== undefined && thread === pointer.thread) ||
            pointer.logins.includes(bareLogin(author?.login ?? '')) ||
            pointer.quoted.some((line) => body.includes(line)))),
    ),
  );
}
