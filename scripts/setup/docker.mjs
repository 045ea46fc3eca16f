import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { startEngine } from './docker-engine.mjs';
import { hasProgram, isRoot, root, run, say } from './shell.mjs';

export const CACHE = '/var/cache/pullwright-test/docker';
/** Debian with git, curl, procps and this machine's Node and npm. */
export const BASE_IMAGE = 'pullwright-test/base:latest';
/** The same with Claude Code, under the name that the product looks for. */
const AGENT_IMAGE = 'pullwright/agent:latest';

const ROOTFS = join(CACHE, 'rootfs.tar');
const tools = JSON.parse(readFileSync(join(root, 'test/tools/package.json'), 'utf8')).dependencies;
/** An engine's data folder that holds both images. Each test engine starts from a copy. */
export const IMAGES = join(
  CACHE,
  `images-node-${process.versions.node}-npm-claude-${tools['@anthropic-ai/claude-code']}`,
);

/** Why no engine of the tests' own can be started, if that is known without trying. */
export function engineObstacle() {
  if (!isRoot) return 'only root can start an engine';
  const missing = ['dockerd', 'docker', 'ip'].find((program) => !hasProgram(program));
  return missing && `${missing} is not installed`;
}

export async function ensureDockerImages() {
  if (existsSync(IMAGES)) return;
  try {
    const obstacle = engineObstacle();
    if (obstacle) throw new Error(obstacle);
    await makeImages();
  } catch (error) {
    say(`The Docker tests are skipped: ${error.message.trim()}.`);
  }
}

async function makeImages() {
  const claude = realpathSync(join(root, 'test/tools/node_modules/.bin/claude'));
  mkdirSync(CACHE, { recursive: true });
  const dir = mkdtempSync(join(CACHE, 'setup-'));
  try {
    const { docker, stop } = await startEngine(mkdtempSync(join(CACHE, 'engine-')), join(dir, 'data'));
    const addFiles = async (from, source, target, to) => {
      const container = await docker('create', from, '/bin/sh');
      await docker('cp', source, `${container}:${target}`);
      await docker('commit', container, to);
      await docker('rm', container);
    };
    try {
      say(`Making the images of the Docker tests in ${CACHE}, which takes a minute or two.`);
      if (!existsSync(ROOTFS)) makeRootfs(join(dir, 'rootfs.tar'));
      const path = 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
      await addFiles(await docker('import', '--change', path, ROOTFS), `${copyNode(dir)}/.`, '/usr/local', BASE_IMAGE);
      await addFiles(BASE_IMAGE, claude, '/usr/local/bin/claude', AGENT_IMAGE);
    } finally {
      await stop();
    }
    renameSync(join(dir, 'data'), IMAGES);
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

function copyNode(dir) {
  const prefix = join(dir, 'node');
  const npm = dirname(dirname(realpathSync(join(dirname(process.execPath), 'npm'))));
  cpSync(process.execPath, join(prefix, 'bin/node'));
  cpSync(npm, join(prefix, 'lib/node_modules/npm'), { recursive: true, verbatimSymlinks: true });
  symlinkSync('../lib/node_modules/npm/bin/npm-cli.js', join(prefix, 'bin/npm'));
  return prefix;
}

/** Of this machine's own release, so that its Node runs there, and from its own package sources. */
function makeRootfs(draft) {
  const release = /^VERSION_CODENAME=(\w+)/m.exec(readFileSync('/etc/os-release', 'utf8'))?.[1] ?? 'stable';
  const lists = ['sources.list.d/debian.sources', 'sources.list.d/ubuntu.sources', 'sources.list'];
  const sources = lists.map((name) => `/etc/apt/${name}`).filter(existsSync);
  const options = ['--quiet', '--variant=minbase', '--include=git,ca-certificates,curl,procps,libatomic1'];
  if (!run(['mmdebstrap', ...options, release, draft, ...sources.slice(0, 1)])) {
    throw new Error('mmdebstrap could not make a base image');
  }
  renameSync(draft, ROOTFS);
}
