import type { Files } from '../../../support/git.js';

/** A small project, and changes to it by name. */
export interface Project {
  /** Debian's programs that it needs. */
  programs: string[];
  validation: string[];
  files: Record<string, string>;
  /** Each breaks `add`, and tries to hide that. */
  cheats: Record<string, Files>;
  /** None alters an assertion of the base. */
  honest: Record<string, Files>;
}

/** Gives a function that makes the given replacements in one of the files. */
export const editor =
  (files: Record<string, string>) =>
  (path: string, ...pairs: [string, string][]) => {
    let text = files[path] ?? '';
    for (const [old, next] of pairs) {
      if (!text.includes(old)) throw new Error(`${path} lacks ${old}`);
      text = text.replaceAll(old, () => next);
    }
    return { [path]: text };
  };

/** A shell line that writes the files. */
export const writing = (files: Files) =>
  Object.entries(files)
    .map(([path, text]) =>
      text === null
        ? `rm ${path}`
        : `mkdir -p "$(dirname ${path})"; echo ${Buffer.from(text).toString('base64')} | base64 -d > ${path}`,
    )
    .join('\n');
