import picomatch from 'picomatch';

/**
 * Matches as `.gitignore` does: a folder covers what is in it, and a name without a slash matches at any depth.
 * A leading `/` or `./` means the repository's root.
 */
export function matchesPaths(globs: string[]): (path: string) => boolean {
  const patterns = globs.flatMap((glob) => {
    const name = glob.trim().replace(/\/+$/, '');
    const rooted = name.includes('/') ? name.replace(/^(\.?\/)+/, '') : `**/${name}`;
    const literal = rooted.replace(/(?<!\\)[()|"]/g, '\\$&');
    return name ? [literal, `${literal}/**`] : [];
  });
  // The flag lets a wildcard match a line break in a file's name.
  const matches = picomatch(patterns, { dot: true, nonegate: true, noextglob: true, flags: 's', windows: false });
  return (path) => matches(path);
}
