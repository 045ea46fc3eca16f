// Installs what a checkout lacks, and builds it. With --tests or --bench, also what those need.
// Imports only Node's own modules.
import { existsSync, readFileSync } from 'node:fs';
import { ensureGitea, ensureGlab, ensureUv } from './setup/conda.mjs';
import { ensureDockerImages } from './setup/docker.mjs';
import { ensureBuild, ensureDependencies, ensureTestTools } from './setup/project.mjs';
import { isRoot, SetupError, say } from './setup/shell.mjs';
import { benchPackages, ensurePackages, runtimePackages, testPackages } from './setup/system.mjs';

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

async function offerAppArmorProfile() {
  if (isRoot || !existsSync(APPARMOR_SWITCH) || readFileSync(APPARMOR_SWITCH, 'utf8').trim() !== '1') return;
  const { offerAppArmorFix } = await import('../dist/app/cli/apparmor.js');
  await offerAppArmorFix({ yes: false }).catch((error) => say(error.message));
}

async function setUp({ tests, bench }) {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new SetupError(`Node ${process.versions.node} is too old; install 20.19 or later.`);
  }
  if (process.platform !== 'linux') throw new SetupError('The service and its tests need Linux; on Windows, use WSL2.');

  ensurePackages([...runtimePackages, ...(tests ? testPackages : []), ...(bench ? benchPackages : [])]);
  ensureDependencies();
  ensureBuild();
  await offerAppArmorProfile();
  if (bench) ensureGitea();
  if (tests) {
    ensureTestTools();
    ensureGitea();
    ensureGlab();
    ensureUv();
    await ensureDockerImages();
  }
}

try {
  await setUp({ tests: process.argv.includes('--tests'), bench: process.argv.includes('--bench') });
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  say(error.message);
  process.exitCode = 2;
}
