import { isUtf8 } from 'node:buffer';
import { constants } from 'node:fs';
import { lstat, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { ARTIFACT_LIMITS, artifactKind } from '../../contract/index.js';
import { withoutInvisibles } from '../../platform/markdown/index.js';
import { hiddenTexts, redactKeys } from '../../platform/secrets/index.js';
import type { RunContext } from './types.js';

/** In the sandbox's home. */
export const ARTIFACTS_FOLDER = '.propr-artifacts';

const MAX_DEPTH = 4;
const MAX_ENTRIES = 1000;
const MAX_NAME_LENGTH = 200;
const MAX_NAMED = 10;

/** Hands over the plain files that were left in `$PROPR_ARTIFACTS_DIR`. The sandbox must be closed; no link is followed. */
export async function collectArtifacts(run: RunContext, home: string): Promise<void> {
  const root = join(home, ARTIFACTS_FOLDER);
  if (!run.keepArtifact || !(await lstat(root).catch(() => null))?.isDirectory()) return;
  const leftOut: string[] = [];
  for (const [index, name] of (await filesIn(root)).entries()) {
    const content = index < ARTIFACT_LIMITS.files ? await readSmall(join(root, name)) : null;
    const shownName = (await redactKeys(run.redactor.redact(name.replace(/\p{Cc}/gu, ' ')))).slice(-MAX_NAME_LENGTH);
    async function keep(file: Buffer) {
      const shown = await redacted(run, name, file);
      return shown && !(await holdsSecret(run, shown)) && run.keepArtifact?.({ name: shownName, content: shown });
    }
    // The run's result must not be lost for the sake of an artifact.
    if (!content || !(await keep(content).catch(() => false))) leftOut.push(shownName);
  }
  if (leftOut.length === 0) return;
  const { fileBytes, sourceBytes, files } = ARTIFACT_LIMITS;
  const limits = `${fileBytes / 2 ** 20} MB each, ${sourceBytes / 2 ** 20} MB and ${files} files in all`;
  const names = leftOut.slice(0, MAX_NAMED).join(', ') + (leftOut.length > MAX_NAMED ? ' and more' : '');
  await run.record('artifacts.left_out', {
    message: `Not kept, because they hold a secret, could not be stored or are past the limits (${limits}): ${names}`,
  });
}

/** A text loses its secrets, and what looks like a key. Null for a file that is named as text and is none. */
async function redacted({ redactor }: RunContext, name: string, content: Buffer): Promise<Buffer | null> {
  const isNamedText = artifactKind(name) === 'text';
  if (content.includes(0)) return isNamedText ? null : content;
  if (!isNamedText && !isUtf8(content)) return content;
  // As it will be shown: a colour code in the middle of a secret would hide it from the search, but from no reader.
  return Buffer.from(
    await redactKeys(redactor.redact(withoutInvisibles(stripVTControlCharacters(content.toString())))),
  );
}

async function holdsSecret({ redactor }: RunContext, content: Buffer): Promise<boolean> {
  const texts = [content.toString(), content.toString('latin1'), ...(await hiddenTexts(content))];
  return texts.some((text) => redactor.redact(text) !== text);
}

async function filesIn(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [''];
  let seen = 0;
  for (const folder of folders) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (++seen > MAX_ENTRIES) return files.sort();
      const path = join(folder, entry.name);
      if (entry.isFile()) files.push(path);
      else if (entry.isDirectory() && path.split('/').length <= MAX_DEPTH) folders.push(path);
    }
  }
  return files.sort();
}

async function readSmall(path: string): Promise<Buffer | null> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW).catch(() => null);
  try {
    return file && (await file.stat()).size <= ARTIFACT_LIMITS.fileBytes ? await file.readFile() : null;
  } finally {
    await file?.close();
  }
}
