import { breakInProse } from '../../../platform/markdown/index.js';
import { cut, marked } from '../rest/markers.js';

/** GitLab takes a million characters; GitHub's limit keeps a body readable. */
export const MAX_BODY_LENGTH = 65_536;
export const MAX_TITLE_LENGTH = 255;

/** Any word, since each release has new quick actions. A path such as `/usr/bin` is none. */
const QUICK_ACTION = /^[^\S\n]*(?=\/[\p{L}\p{N}_-]+(?:\s|$))/gmu;
/** What is a package's name elsewhere pings all members of a subgroup here. */
const SUBGROUP = /(?<![a-z\d])(?<!\bhttps?:\/\/[\w./-]{1,200}\/)@(?=[\w.-]{1,255}\/\w)/gi;

/**
 * GitLab runs a line such as `/merge` in a description or comment with the rights of whoever posts it. A zero-width
 * space before the slash stops that. Code gets one too, because releases differ on what they take for code.
 */
function disarmed(text: string): string {
  // GitLab drops these characters before it looks for commands.
  const plain = text.replace(/\r\n?/g, '\n').replaceAll('\0', '');
  return breakInProse(plain, [SUBGROUP]).replace(QUICK_ACTION, '$&\u200b');
}

/** Every description and comment that we send is made by one of these two. GitLab trims the end, so they do too. */
export const bodyOf = (text: string) => cut(disarmed(text), MAX_BODY_LENGTH).trimEnd();
export const markedBodyOf = (marker: string, text: string) => marked(marker, disarmed(text), MAX_BODY_LENGTH).trimEnd();
