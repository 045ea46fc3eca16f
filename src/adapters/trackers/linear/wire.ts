import { markerOf } from '../../forges/index.js';
import type { User } from '../types.js';

export interface WireUser {
  id: string;
  displayName: string;
  app: boolean;
}
export const USER = '{ id displayName app }';

export const toUser = (user: WireUser | null): User | null =>
  user && { id: user.id, login: user.displayName, bot: user.app };

export interface WireLabel {
  id: string;
  name: string;
}

export const sameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

export const ISSUE_KEY = /^[A-Z0-9]+-\d+$/;

/** Linear states no limit for a comment. This is GitHub's, for which our texts are sized. */
export const MAX_BODY_LENGTH = 65_536;

/** Linear keeps rich text, and may escape punctuation when it turns that back into Markdown. */
export function markerIn(text: string | null): string | null {
  const [line = ''] = (text ?? '').split('\n', 1);
  return markerOf(
    line
      .replace(/\\([^\sa-z0-9])/gi, '$1')
      .replace('&lt;', '<')
      .replace('&gt;', '>'),
  );
}
