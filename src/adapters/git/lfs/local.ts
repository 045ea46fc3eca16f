import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Runner } from '../runner.js';
import type { LfsObject } from './pointers.js';
import { type Content, LfsRefusal, type LfsStore } from './store.js';

// biome-ignore lint/suspicious/noTemplateCurlyInString: it is the shell's
const WRITE = 'mkdir -p "${0%/*}" && cat > "$0.$$" && [ "$(wc -c < "$0.$$")" = "$1" ] && mv "$0.$$" "$0"';

/** The folder in which Git LFS keeps a local repository's objects. */
export async function localStore(git: Runner, repository: string): Promise<LfsStore> {
  const dotGit = join(repository, '.git');
  const gitDir = await git
    .at(existsSync(dotGit) ? dotGit : repository)
    .text(['rev-parse', '--path-format=absolute', '--git-common-dir']);
  const pathOf = ({ oid }: LfsObject) => join(gitDir, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid);
  const has = (object: LfsObject) => statSync(pathOf(object), { throwIfNoEntry: false })?.isFile();

  async function write(object: LfsObject, content: Content): Promise<void> {
    // Files of root's in the repository would break its owner's next commit.
    const { uid, gid } = statSync(gitDir);
    const child = spawn('/bin/sh', ['-c', WRITE, pathOf(object), String(object.size)], {
      env: { PATH: '/usr/bin:/bin' },
      ...(process.getuid?.() === 0 && { uid, gid }),
    });
    const sent = pipeline(content, child.stdin).catch(() => {});
    const [[code], said] = await Promise.all([once(child, 'close'), text(child.stderr), sent]);
    if (code !== 0) throw new LfsRefusal(said.trim() || `${pathOf(object)} could not be written`);
  }

  return {
    async download(objects, take) {
      for (const object of objects.filter(has)) await take(object, createReadStream(pathOf(object)));
    },
    async upload(objects, _branch, contentOf) {
      for (const object of objects) if (!has(object)) await write(object, contentOf(object));
    },
  };
}
