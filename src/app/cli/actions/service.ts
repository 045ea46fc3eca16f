import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { PullwrightError } from '../../../contract/index.js';
import { Environment, packagePath } from '../../../platform/config/index.js';
import { administer, isRoot } from '../administer.js';
import { requireLinux } from '../linux.js';
import { print, say } from '../terminal.js';

const UNIT = 'pullwright.service';

interface InstallOptions {
  user?: boolean;
  system?: boolean;
  port?: number;
  host?: string;
  print?: boolean;
}

export async function install(options: InstallOptions): Promise<void> {
  requireLinux();
  const environment = new Environment();
  const system = options.system ?? (isRoot() && !options.user);
  const unit = unitText(environment, { ...options, system });
  if (options.print) return print(unit);
  if (!existsSync('/run/systemd/system')) {
    throw new PullwrightError('invalid_config', 'systemd does not run here; start `pullwright serve` another way.');
  }
  const userFolder = join(environment.raw.XDG_CONFIG_HOME || join(environment.home, '.config'), 'systemd/user');
  const path = join(system ? '/etc/systemd/system' : userFolder, UNIT);
  const scope = system ? [] : ['--user'];
  await administer(['mkdir', '-p', join(path, '..')], { asRoot: system });
  await administer(['tee', path], { asRoot: system, input: `${unit}\n` });
  for (const step of [['daemon-reload'], ['enable', UNIT], ['restart', UNIT]]) {
    await administer(['systemctl', ...scope, ...step], { asRoot: system });
  }
  say(
    `Installed. It does not see your shell's variables: put keys and tokens in ${join(environment.dataDir, '.env')}.`,
  );
  say(`Its log: ${['journalctl', ...scope, '-u', UNIT].join(' ')}`);
  if (!system) say('To keep it running while you are logged out: loginctl enable-linger');
}

function unitText(environment: Environment, { system, port, host }: InstallOptions): string {
  const flags = [...(port ? ['--port', String(port)] : []), ...(host ? ['--host', host] : [])];
  const command = [process.execPath, packagePath('dist/cli/main.js'), 'serve', ...flags];
  // PATH is how the service finds agent CLIs and toolchains.
  const variables = { PATH: environment.raw.PATH ?? '', HOME: environment.home, PROPR_DATA_DIR: environment.dataDir };
  return [
    '[Unit]',
    'Description=Pullwright',
    ...(system ? ['Wants=network-online.target', 'After=network-online.target'] : []),
    '',
    '[Service]',
    ...(system ? [`User=${userInfo().username}`] : []),
    `ExecStart=${command.map((word) => quoted(word).replaceAll('$', () => '$$')).join(' ')}`,
    ...Object.entries(variables).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
    'Restart=on-failure',
    'RestartSec=5',
    '# Status 2 is wrong configuration, which a restart does not mend.',
    'RestartPreventExitStatus=2',
    '# Only the service gets SIGTERM: it stops its sandboxes itself, and then saves their work.',
    'KillMode=mixed',
    'TimeoutStopSec=300',
    '# A sandbox that runs out of memory must not take the service with it.',
    'OOMPolicy=continue',
    '# Lets it put each sandbox in a cgroup of its own.',
    'Delegate=yes',
    '',
    '[Install]',
    `WantedBy=${system ? 'multi-user' : 'default'}.target`,
  ].join('\n');
}

/** systemd reads the escapes that JSON writes, and `%` starts one of its specifiers. */
function quoted(text: string): string {
  return JSON.stringify(text).replaceAll('%', '%%');
}
