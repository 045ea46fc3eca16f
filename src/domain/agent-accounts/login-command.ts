import { mkdir } from 'node:fs/promises';
import { configureAdapters } from '../../adapters/agents/index.js';
import { type AgentAccount, PullwrightError } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';
import { adapterOf } from './account.js';
import { checkConfigPath, managedDir, resolveConfigPath } from './folders.js';
import { readLogin } from './logins.js';

/** What a login needs of the user's session. Keys are left out: with one, a CLI may see no need to log in. */
const PASSED_ON =
  /^(PATH|HOME|USER|TMPDIR|(COLOR)?TERM|LANG|LC_\w+|SSH_\w+|\w+_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+)$/i;

export type PreparedLogin = Awaited<ReturnType<typeof prepareLogin>>;

/** A login runs outside the sandbox, so a CLI in its image does not help. */
export const missingOnHost = ({ title, installCommand }: PreparedLogin['cli']) =>
  `${title} is not installed on the host, where its login runs; install it with \`${installCommand}\`.`;

/** Makes the account's folder, and says how to run the CLI's own login into it. */
export async function prepareLogin(account: AgentAccount, environment: Environment) {
  const { cli, login } = adapterOf(configureAdapters(environment), account.type);
  if (!cli || !login) {
    throw new PullwrightError('invalid_input', `${account.alias} has no login; give it variables or a provider key.`);
  }
  if (account.configPath) checkConfigPath(account.configPath, account.id);
  const dir = account.configPath
    ? resolveConfigPath(environment, account.configPath)
    : managedDir(environment, account.id);
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const { argv, env } = login.command(dir);
  const session = Object.fromEntries(Object.entries(environment.raw).filter(([name]) => PASSED_ON.test(name)));
  return { cli, login, dir, argv, env: { ...session, ...env } };
}

/** Runs the CLI's own login on this terminal. Later runs of the account find it in `configPath` by themselves. */
export async function loginToAgent(options: {
  account: AgentAccount;
  environment: Environment;
}): Promise<{ configPath: string }> {
  const { cli, login, dir, argv, env } = await prepareLogin(options.account, options.environment);
  const [program, ...args] = argv;
  if (login.prerequisite) process.stderr.write(`${login.prerequisite}\n`);
  const { execa } = await import('execa');
  const result = await execa(program, args, {
    cwd: dir,
    env,
    extendEnv: false,
    stdio: 'inherit',
    reject: false,
  });
  if (result.code === 'ENOENT') {
    throw new PullwrightError('agent_unavailable', missingOnHost(cli));
  }
  if (result.failed || !(await readLogin(login, dir, {}))) {
    throw new PullwrightError('agent_unavailable', `${cli.title} saved no new login in ${dir}; run this again.`);
  }
  return { configPath: dir };
}
