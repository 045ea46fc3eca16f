import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { PullwrightError } from '../../contract/index.js';
import { type ValuesOf, variable } from '../../platform/config/index.js';
import { objectId } from './names.js';
import { type Runner, reasonOf } from './runner.js';
import type { Remote, Workspace } from './types.js';

export const gitVariables = {
  PROPR_GIT_NAME: variable.text('The name of the author of our commits.', 'Pullwright'),
  PROPR_GIT_EMAIL: variable.optional(
    "The email address of the author of our commits; if unset, the account's noreply address on GitHub, and `pullwright@localhost` elsewhere. For verified signatures, one of the account that has the key.",
  ),
  PROPR_SIGNING_KEY: variable.secret(
    'A private SSH key without a passphrase that signs our commits: its absolute path, or its text.',
  ),
};

export type Identity = ValuesOf<typeof gitVariables>;

export const FALLBACK_EMAIL = 'pullwright@localhost';

/** Services such as Vercel refuse a commit whose address belongs to no account. */
export async function authorEmailFor({ PROPR_GIT_EMAIL }: Identity, remote: Remote): Promise<string> {
  return PROPR_GIT_EMAIL ?? (await remote.accountEmail?.()) ?? FALLBACK_EMAIL;
}

export async function isOwnCommit(git: Runner, identity: Identity, remote: Remote, commit: string): Promise<boolean> {
  const [name, email] = (await git.text(['log', '-1', '--format=%an%n%ae', objectId(commit)])).split('\n');
  if (email === (identity.PROPR_GIT_EMAIL ?? FALLBACK_EMAIL)) return true;
  // The account may be a person's, whose own commits have the same address.
  return name === identity.PROPR_GIT_NAME && email === (await authorEmailFor(identity, remote));
}

export async function createCommit(
  git: Runner,
  { PROPR_GIT_NAME: name, PROPR_GIT_EMAIL: email = FALLBACK_EMAIL, PROPR_SIGNING_KEY: key }: Identity,
  { tree, parents, message, snapshot, signOff }: Parameters<Workspace['commit']>[0],
): Promise<string> {
  const args = ['commit-tree', objectId(tree), ...parents.flatMap((parent) => ['-p', objectId(parent)])];
  const text = `${message.replaceAll('\0', '').trimEnd()}\n`;
  const trailer = ['interpret-trailers', '--no-divider', '--trailer', `Signed-off-by: ${name} <${email}>`];
  const input = signOff ? await git.bytes(trailer, { input: text }) : text;
  const author = { 'user.name': name, 'user.email': email };
  if (!key || snapshot) return git.text(args, { input, config: author });

  const outcome = await withKeyFile(key, git.gitDir, (file) =>
    git.attempt([...args, '-S'], { input, config: { ...author, 'gpg.format': 'ssh', 'user.signingKey': file } }),
  );
  if (outcome.code === 0) return outcome.stdout.toString().trim();
  throw new PullwrightError(
    'invalid_config',
    `The commit could not be signed (${reasonOf(outcome)}); install ssh-keygen, and set PROPR_SIGNING_KEY to the absolute path of a private SSH key that has mode 0600 and no passphrase.`,
  );
}

async function withKeyFile<Result>(key: string, folder: string, use: (file: string) => Promise<Result>) {
  if (isAbsolute(key)) return use(key);
  const file = join(folder, `key-${randomUUID()}`);
  await writeFile(file, `${key.replaceAll('\r', '')}\n`, { mode: 0o600 });
  try {
    return await use(file);
  } finally {
    await rm(file, { force: true });
  }
}
