import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cgroupLimiter } from '../../../src/adapters/sandboxes/bubblewrap/limits.js';
import { appArmorFix } from '../../../src/adapters/sandboxes/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { writeFiles } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { testBed } from './support.js';

/** Writes files, of which those that begin with `#!` are programs, and links, given as `-> target`. */
function install(root: string, entries: Record<string, string>) {
  for (const [name, content] of Object.entries(entries)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content.startsWith('-> ')) symlinkSync(content.slice(3), path);
    else writeFiles(root, { [name]: content });
    if (content.startsWith('#!')) chmodSync(path, 0o755);
  }
  return root;
}
const script = (line: string) => `#!/bin/sh\n${line}\n`;

test("toolchains work wherever their managers put them, without the user's credentials or projects", async () => {
  const [nvm, uv] = ['.nvm/versions/node/v22.1.0', '.local/share/uv/tools/by-uv'];
  const HOME = install(tempDir(), {
    [`${nvm}/bin/by-nvm`]: '-> ../lib/node_modules/tool/cli',
    [`${nvm}/lib/node_modules/tool/cli`]: script('echo nvm'),
    '.pyenv/shims/by-pyenv': script('exec "$PYENV_ROOT/versions/3.12/bin/by-pyenv"'),
    '.pyenv/versions/3.12/bin/by-pyenv': script('echo pyenv'),
    '.local/share/pnpm/by-pnpm': script('cat "$(dirname "$0")/global/5/name"'),
    '.local/share/pnpm/global/5/name': 'pnpm\n',
    '.local/bin/by-uv': `-> ../../${uv}/bin/by-uv`,
    [`${uv}/bin/by-uv`]: script('cat "$(dirname "$(readlink -f "$0")")/../lib/name"'),
    [`${uv}/lib/name`]: 'uv\n',
    '.local/share/mise/shims/other': script('true'),
    '.local/share/mise/installs/tool/latest/bin/by-mise': script('echo mise'),
    '.cargo/bin/by-cargo': script('echo cargo'),
    'maven/bin/mvn': script('cat "$(dirname "$0")/../conf/settings.xml"'),
    'maven/conf/settings.xml': '<settings><password>SENTINEL</password></settings>',
    'extra/data.txt': 'extra\n',
    'project/package.json': '{}',
    ...Object.fromEntries(
      [
        ...[
          '.pyenv/versions/3.12/pip.conf',
          '.local/share/mise/installs/tool/latest/etc/npmrc',
          '.local/share/pnpm/notes',
        ],
        ...['.pyenv/versions/3.12/envs/app/pip.conf', '.pyenv/versions/3.12/bin/prod.env'],
        ...[`${nvm}/lib/node_modules/tool/.env`, 'maven/lib/keys/id_rsa', 'maven/lib/db-password.txt'],
        ...['.npmrc', `${nvm}/etc/npmrc`, '.cargo/credentials.toml', '.local/share/opencode/auth.json'],
        ...['.local/share/pnpm/store/v3/files/private', 'extra/.env', 'project/bin/source', '.propr/admin-token'],
      ].map((name) => [name, 'SENTINEL']),
    ),
  });
  const folders = [
    ...[`${nvm}/bin`, '.pyenv/shims', '.local/share/pnpm', '.local/bin', '.local/share/mise/shims', '.cargo/bin'],
    ...['maven/bin', 'project/bin', '.propr', '.'],
  ];
  const PATH = [...folders.map((folder) => join(HOME, folder)), '/usr/bin'].join(':');
  const places = { PROPR_DATA_DIR: join(HOME, '.propr'), PROPR_SANDBOX_PATHS: join(HOME, 'extra') };
  const { sh, run } = await testBed({ HOME, PATH, ...places }).start({ programs: ['by-nvm', 'awk'] });

  const managers = ['nvm', 'pyenv', 'pnpm', 'uv', 'mise', 'cargo'];
  expect((await sh(managers.map((name) => `by-${name}`).join(';'))).split('\n')).toEqual(managers);
  expect(await sh(`cat ${HOME}/extra/data.txt`)).toBe('extra');
  // Maven refuses an empty file.
  expect(await sh('mvn')).toBe('<settings/>');
  expect((await run(`grep -rl SENTINEL ${HOME}`)).output).toBe('');
  expect((await run(`touch ${HOME}/.cargo/bin/new`)).errors).toContain('Read-only');
  expect(await sh('ls /etc')).not.toMatch(/^(shadow|hostname|resolv.conf|apt|ssh|machine-id)$/m);
});

describe('a folder on the PATH', () => {
  const sentinels = (...names: string[]) => Object.fromEntries(names.map((name) => [name, 'SENTINEL']));
  const many = Array.from({ length: 60 }, (_, index) => [`conda/bin/tool-${index}`, script('echo conda')]);

  function setUp(variables = (_home: string) => ({})) {
    const HOME = tempDir();
    install(HOME, {
      'bin/own': script('echo own'),
      'bin/linked': '-> current/bin/linked',
      'bin/current': '-> linked-1.0',
      'bin/linked-1.0/bin/linked': script('cat "$(dirname "$(readlink -f "$0")")/../share/linked/name"'),
      'bin/linked-1.0/share/linked/name': 'linked\n',
      'bin/interpreted': `#!${HOME}/runtime/bin/interpreter\n`,
      'runtime/bin/interpreter': script('echo interpreted'),
      'bin/linked.env': '-> ../vault/linked.env',
      'bin/vault': '-> ../vault',
      '.local/bin/local': script('cat "$(dirname "$0")/../lib/python3.12/name"'),
      '.local/lib/python3.12/name': 'local\n',
      'scripts/loose': script('echo loose'),
      'scripts/nested/nested': script('echo nested'),
      aliased: '-> real/bin',
      'real/bin/aliased': script('echo aliased'),
      '.cargo/bin/cargo-own': script('echo cargo'),
      ...Object.fromEntries(many),
      ...sentinels('bin/prod.env', 'bin/keys/deploy', 'bin/marked', 'vault/linked.env', 'bin/linked-1.0/notes'),
      ...sentinels('bin/linked-1.0/share/passwords', 'bin/linked-1.0/bin/token', 'bin/linked-1.0/lib/prod.env'),
      ...sentinels('.local/bin/.secrets', '.local/lib/notes/list', 'scripts/.aws/credentials', 'scripts/nested/key'),
      ...sentinels('real/bin/token', '.cargo/bin/token', 'conda/bin/token', 'conda/bin/keys/deploy', 'papers/will'),
    });
    chmodSync(join(HOME, 'bin/marked'), 0o755);
    const folders = ['bin', '.local/bin', 'scripts', 'scripts/nested', 'aliased', '.cargo/bin', 'conda/bin', 'papers'];
    const PATH = [...folders.map((folder) => join(HOME, folder)), '/usr/bin'].join(':');
    return { HOME, ...testBed({ HOME, PATH, ...variables(HOME) }) };
  }

  test('gives its programs and what they need, and nothing else, not even what is saved during the run', async () => {
    const { HOME, start } = setUp();
    const { sh, run } = await start();
    writeFiles(HOME, { 'bin/later.env': 'SENTINEL', '.local/bin/later.env': 'SENTINEL' });

    const names = ['own', 'linked', 'interpreted', 'local', 'loose', 'nested', 'aliased'];
    const commands = [...names, 'cargo-own', 'tool-59'].map((name) => `env ${name}`);
    expect((await sh(commands.join(';'))).split('\n')).toEqual([...names, 'cargo', 'conda']);
    expect((await run(`grep -Rl SENTINEL ${HOME}`)).output).toBe('');
    expect(await sh(`ls -A ${HOME}/scripts`)).toBe('loose\nnested');
    expect((await run(`touch ${HOME}/bin/new`)).errors).toContain('Read-only');
  });

  test('is whole when PROPR_SANDBOX_PATHS names it', async () => {
    const { HOME, start } = setUp((home) => ({ PROPR_SANDBOX_PATHS: join(home, 'scripts') }));
    expect(await (await start()).sh(`cat ${HOME}/scripts/nested/key`)).toBe('SENTINEL');
  });

  test('is listed by doctor', async () => {
    const { HOME, provider } = setUp();
    const { detail } = (await provider.diagnose()).find(({ subject }) => subject.includes('mounts'));
    const [whole, programs, hidden] = detail
      .replaceAll(HOME, '~')
      .split('; ')
      .map((list) => list.split(/[:,] /));
    expect(whole).toEqual(expect.arrayContaining(['/usr', '/etc/ssl/certs', '~/.local/lib/python3.12', '~/conda/bin']));
    expect(programs).toEqual(expect.arrayContaining(['~/bin', '~/.local/bin', '~/scripts']));
    expect(hidden).toContain('~/conda/bin/token');
    expect(detail).not.toContain('papers');
  });
});

test("the host's Chromium shows a page", async ({ skip }) => {
  if (!process.env.CI && !existsSync('/usr/bin/chromium')) skip("Debian's chromium is not installed");
  const { sh } = await testBed().start();
  const page = 'data:text/html,<script>document.write(6 * 7)</script>';
  expect(await sh(`chromium --headless --no-sandbox --dump-dom '${page}'`)).toContain('>42<');
});

test('a process cannot take more memory than the limit, and Node still starts under it', async () => {
  const { sh, run } = await testBed({ AGENT_CONTAINER_MEMORY_LIMIT: '512m' }).start();
  expect(await sh('node -p "Buffer.alloc(2 ** 24, 1).length"')).toBe(String(2 ** 24));
  expect((await run('node -e "Buffer.alloc(2 ** 30, 1)"')).code).not.toBe(0);
});

describe('a cgroup, from a stand-in for systemd-run', () => {
  const limits = { memoryBytes: 2 ** 30, cpus: 1.5, processes: 100 };
  const limiterWith = (line: string) => {
    const dir = install(tempDir(), { 'systemd-run': script(line) });
    return cgroupLimiter(join(dir, 'systemd-run'), limits, new Environment({ HOME: dir }));
  };
  const scope = (files: string) => `printf '%s\\n' /sys/fs/cgroup/app.slice/run-1.scope ${files}`;

  test('holds the whole sandbox, which sees its counters', async () => {
    const limiter = await limiterWith(scope('cpu.max memory.max pids.max'));
    const { command, options } = limiter.around('run');
    const properties = ['MemoryMax=1073741824', 'TasksMax=100', 'CPUQuota=150%', 'OOMPolicy=continue'];
    expect(command).toEqual(expect.arrayContaining(properties.map((property) => `--property=${property}`)));
    expect(options).toEqual(['--ro-bind-try', '/sys/fs/cgroup/app.slice/run.scope', '/sys/fs/cgroup']);
    expect(limiter.finding.detail).toContain('1024 MiB of memory, 1.5 CPUs and 100 processes');
  });

  test('does without what an older systemd or an ordinary user lacks', async () => {
    const limiter = await limiterWith(`case "$*" in *OOMPolicy*) exit 1;; esac; ${scope('memory.max pids.max')}`);
    expect(limiter.around('run').command.join()).not.toContain('OOMPolicy');
    expect(limiter.finding.detail).toContain('may not limit CPU');
  });

  test.each(['exit 1', scope('pids.max')])('is not used after: %s', async (line) => {
    expect(await limiterWith(line)).toBeUndefined();
  });
});

test('an AppArmor profile is offered only where namespaces are restricted and bubblewrap has none', () => {
  const fixWith = (setting: string, files = {}) =>
    appArmorFix(install(tempDir(), { 'proc/sys/kernel/apparmor_restrict_unprivileged_userns': setting, ...files }));
  const { commands, path, profile } = fixWith('1\n');
  expect(profile).toMatch(/profile pullwright-bwrap \/usr\/bin\/bwrap .*\{\s+userns,\s+\}/);
  expect(readFileSync(commands[0].at(-2), 'utf8')).toBe(profile);
  expect(commands[1]).toEqual(['apparmor_parser', '--replace', path]);
  const others = ['pullwright-bwrap', 'bwrap-userns-restrict'].map((name) => ({ [`etc/apparmor.d/${name}`]: '' }));
  expect([appArmorFix(tempDir()), fixWith('0\n'), ...others.map((files) => fixWith('1\n', files))]).toEqual(
    Array(4).fill(null),
  );
});
