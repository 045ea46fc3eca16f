import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasProgram, isRoot, readNote, root, run, say, writeNote } from './shell.mjs';

const POSTGRES = '/usr/lib/postgresql';
const UNAVAILABLE = 'unavailable-packages';

const provides = (name, program, purpose) => ({ name, purpose, isPresent: () => hasProgram(program) });

function hasPostgres() {
  const versions = existsSync(POSTGRES) ? readdirSync(POSTGRES) : [];
  return hasProgram('initdb') || versions.some((version) => existsSync(join(POSTGRES, version, 'bin/initdb')));
}

export const runtimePackages = [
  provides('bubblewrap', 'bwrap', 'the sandbox'),
  provides('git', 'git', 'all work on repositories'),
];

export const compilerPackages = ['python3', 'make', 'g++'].map((name) => provides(name, name, 'compiling SQLite'));

// Only root can start the tests' own engine. Debian's package would replace or restart parts of another Docker.
const dockerPackages = [
  {
    name: 'docker.io',
    purpose: 'the Docker tests',
    isPresent: () => ['dockerd', 'containerd'].some(hasProgram) || existsSync('/usr/bin/docker'),
  },
  provides('iproute2', 'ip', 'the Docker tests'),
  provides('mmdebstrap', 'mmdebstrap', 'the Docker tests'),
];

const storePackages = [
  { name: 'postgresql', purpose: 'the PostgreSQL tests', isPresent: hasPostgres },
  provides('redis-server', 'redis-server', 'the Redis tests'),
];

// Debian's own files, since a version manager's copy in a home folder is out of the tests' sight.
const runnerPackages = Object.entries({
  make: '/usr/bin/make',
  gcc: '/usr/bin/gcc',
  cmake: '/usr/bin/ctest',
  'python3-pytest': '/usr/bin/pytest',
  'golang-go': '/usr/bin/go',
  cargo: '/usr/bin/cargo',
  gradle: '/usr/bin/gradle',
  'default-jdk-headless': '/usr/bin/javac',
  junit4: '/usr/share/java/junit4.jar',
  'libsurefire-java': '/usr/share/maven-repo/org/apache/maven/surefire',
  'libmaven-compiler-plugin-java': '/usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin',
  'libmaven-resources-plugin-java': '/usr/share/maven-repo/org/apache/maven/plugins/maven-resources-plugin',
}).map(([name, path]) => ({ name, purpose: 'the tests of test runners', isPresent: () => existsSync(path) }));

export const benchPackages = [...storePackages, provides('curl', 'curl', "the benchmark's baseline")];

export const testPackages = [
  provides('git-lfs', 'git-lfs', 'the Git LFS tests'),
  provides('openssh-client', 'ssh-keygen', 'the commit signing tests'),
  ...storePackages,
  provides('chromium', 'chromium', 'the browser tests'),
  provides('chromium-headless-shell', 'chromium-headless-shell', 'quicker browser tests'),
  provides('maven', 'mvn', 'the Java proxy tests'),
  ...runnerPackages,
  {
    name: 'python3-venv',
    purpose: 'the pip tests',
    isPresent: () => run(['/usr/bin/python3', '-c', 'import ensurepip'], { quiet: true }),
  },
  ...(isRoot ? dockerPackages : []),
];

/** Installs what it can, and names the rest: whatever needs a missing program says so itself, or skips. */
export function ensurePackages(packages) {
  const missing = [...new Set(packages)].filter(({ isPresent }) => !isPresent());
  const unavailable = readNote(UNAVAILABLE).split('\n');
  const wanted = missing.map(({ name }) => name).filter((name) => !unavailable.includes(name));
  if (wanted.length > 0) install(wanted, unavailable);
  for (const { name, purpose } of missing.filter(({ isPresent }) => !isPresent())) {
    say(`${name} could not be installed; install it yourself for ${purpose}.`);
  }
}

function install(names, unavailable) {
  if (!hasProgram('apt-get')) return say('This system has no apt-get.');
  if (!isRoot && !hasProgram('sudo')) return say('Installing packages needs root, and there is no sudo.');
  say(`Installing ${names.join(', ')} with apt-get${isRoot ? '' : ', through sudo, which may ask for your password'}.`);
  const asRoot = (...argv) => run(isRoot ? argv : ['sudo', ...argv]);
  const listsAreFresh = asRoot('apt-get', 'update', '-qq');
  const offered = names.filter(isOffered);
  // Noted, so that a package which this distribution lacks does not cost a password and a download at every start.
  if (listsAreFresh)
    writeNote(UNAVAILABLE, [...unavailable, ...names.filter((name) => !offered.includes(name))].join('\n'));
  // Debian 13 ships the client apart from the engine.
  if (offered.includes('docker.io') && isOffered('docker-cli')) offered.push('docker-cli');
  if (offered.length > 0) asRoot('sh', join(root, 'scripts/setup/apt-install.sh'), ...offered);
}

function isOffered(name) {
  const { stdout } = spawnSync('apt-cache', ['policy', name], {
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C' },
  });
  return stdout?.startsWith(`${name}:`) && /Candidate: \d/.test(stdout);
}
