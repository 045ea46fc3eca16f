import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pRetry, { AbortError } from 'p-retry';
import { hasCode, PullwrightError } from '../../contract/index.js';
import { type Outcome, type Runner, reasonOf } from './runner.js';
import type { Remote } from './types.js';

const LISTING_DEADLINE_MS = 60_000;
const TRANSFER_DEADLINE_MS = 60 * 60_000;

const HTTP_SETTINGS = {
  // After a redirect git would send the token to the new address.
  'http.followRedirects': 'false',
  'http.lowSpeedLimit': '1',
  'http.lowSpeedTime': '120',
  // Without it, a push after the remote's branches have moved on uploads the whole history.
  'push.negotiate': 'true',
};

/** The folder of a local repository, or null for one on the network. */
export function localPath({ url }: Remote): string | null {
  if (url.startsWith('file://')) return fileURLToPath(url);
  return url.startsWith('/') ? url : null;
}

/** Retries briefly while the remote is unavailable. */
export function withRetries<Result>(action: () => Promise<Result>): Promise<Result> {
  const attempt = () =>
    action().catch((error: Error) => {
      throw hasCode(error, 'git_unavailable') ? error : new AbortError(error);
    });
  return pRetry(attempt, { retries: 2, minTimeout: 250, factor: 3 });
}

/** Runs a git command whose arguments name the remote. */
export async function contact(
  git: Runner,
  localConfig: string,
  remote: Remote,
  args: string[],
  input?: string,
): Promise<Outcome> {
  const deadlineMs = args[0] === 'ls-remote' ? LISTING_DEADLINE_MS : TRANSFER_DEADLINE_MS;
  if (localPath(remote)) {
    // The repository may be another user's, and older versions of git accept that only from a configuration file.
    return git.attempt(args, { env: { GIT_CONFIG_GLOBAL: localConfig }, deadlineMs, input });
  }
  const { origin } = httpAddress(remote);
  const attempt = async () => {
    const authorization = await remote.authorization?.();
    const header = authorization ? { [`http.${origin}/.extraHeader`]: `Authorization: ${authorization}` } : {};
    return git.attempt(args, { config: { ...HTTP_SETTINGS, ...header }, deadlineMs, input });
  };
  const outcome = await attempt();
  if (outcome.code === 0 || !remote.renew || remoteFailure(remote, outcome).code !== 'git_unauthorized') return outcome;
  await remote.renew();
  return attempt();
}

function httpAddress({ url }: Remote): URL {
  const address = URL.canParse(url) ? new URL(url) : null;
  if (address && /^https?:$/.test(address.protocol) && !address.username && !address.password) return address;
  throw new PullwrightError(
    'invalid_input',
    'The repository address is not supported; give an absolute path, or an http or https address without credentials.',
  );
}

/** The receiving end of a push to a local repository: no hooks, and no change to what is checked out. */
export function localReceiver(path: string): string {
  const settings = [
    'core.hooksPath=/dev/null',
    'core.fsmonitor=',
    'core.alternateRefsCommand=true',
    'receive.denyCurrentBranch=refuse',
    'receive.autogc=false',
  ];
  const receiver = `git ${settings.map((setting) => `-c ${setting}`).join(' ')} receive-pack`;
  const owner = statSync(existsSync(join(path, '.git')) ? join(path, '.git') : path, { throwIfNoEntry: false });
  if (process.getuid?.() !== 0 || !owner?.uid) return receiver;
  // Files of root's in the repository would break its owner's next commit.
  return `GIT_CONFIG_GLOBAL=/dev/null setpriv --reuid=${owner.uid} --regid=${owner.gid} --clear-groups ${receiver}`;
}

export function remoteFailure(remote: Remote, outcome: Outcome): PullwrightError {
  const { url } = remote;
  const reason = reasonOf(outcome);
  const status = Number(/(?:returned error:|RPC failed; HTTP) (\d{3})/.exec(outcome.stderr)?.[1]);
  if (/mismatched algorithms/.test(outcome.stderr)) {
    return new PullwrightError('git_failed', `${url} does not use SHA-1 object ids; use a repository that does.`);
  }
  if (/SSL certificate|(certificate|server) verification failed/.test(outcome.stderr)) {
    return new PullwrightError(
      'git_failed',
      `${url} is not trusted (${reason}); set SSL_CERT_FILE to its authority's certificate.`,
    );
  }
  const isOurDamage = /^(?!remote:).*(object file .* is empty|is corrupt|bad object|did not send all necessary)/m;
  if (localPath(remote) || outcome.stderr.includes('No space left on device') || isOurDamage.test(outcome.stderr)) {
    return new PullwrightError('git_failed', `Git could not use ${url} (${reason}); fix that and try again.`);
  }
  if (status === 401 || status === 403 || /could not read Username|Authentication failed/.test(outcome.stderr)) {
    return new PullwrightError(
      'git_unauthorized',
      `${url} refused the credentials; check that the token is valid and may read and write the repository's contents.`,
    );
  }
  if (/repository '.*' not found/.test(outcome.stderr)) {
    return new PullwrightError('git_unauthorized', `${url} was not found; check the address and the token's access.`);
  }
  if (status >= 300 && status < 400) {
    return new PullwrightError('git_failed', `${url} has moved; add the repository again under its new address.`);
  }
  if (status >= 400 && status < 500 && status !== 408 && status !== 429) {
    return new PullwrightError('git_failed', `${url} refused the request (${reason}); check the server's limits.`);
  }
  return new PullwrightError('git_unavailable', `Git could not reach ${url} (${reason}); check the network.`);
}
