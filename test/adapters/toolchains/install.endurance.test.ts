import { existsSync } from 'node:fs';
import { describe, expect, type TestContext, test } from 'vitest';
import { MISE } from '../../../src/adapters/toolchains/sources.js';
import { packagePath } from '../../../src/platform/config/index.js';
import { testEngine } from '../../support/docker.js';
import { git, makeRepository } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { startRegistry } from '../../support/registry.js';

const PACKAGES = packagePath('test/tools/managers/node_modules');

async function installsOnce({ skip }: TestContext, env = {}) {
  if (!existsSync(`${PACKAGES}/${MISE.name}`) && !process.env.CI) skip('mise is not installed');
  const registry = await startRegistry();
  for (const name of [MISE.name, 'pnpm']) registry.addNodeFolder(`${PACKAGES}/${name}`);
  registry.addNodeRelease('98.1.0');
  const instance = await testInstance({
    PROPR_TOOLCHAIN_SOURCES: 'npm,makers',
    npm_config_registry: registry.url,
    MISE_NODE_MIRROR_URL: `${registry.url}/node`,
    MISE_NODE_GPG_VERIFY: '0',
    ...env,
  });
  async function run(files: Record<string, string>, command: string) {
    const repo = makeRepository({ '.propr/workflow.yml': 'validation: [test -s version]', ...files });
    const task = await instance.run(repo, { command: `(${command}) > version` });
    expect(task).toMatchObject({ outcome: 'done', concerns: [] });
    const installed = (await instance.log(task.id)).match(/(?<=^Installing )\w+/gm) ?? [];
    return { version: git(repo, 'show', `${task.branch}:version`), installed };
  }

  const spoil = 'echo "echo spoilt" >> "$(command -v node)"; node --version';
  expect(await run({ '.nvmrc': '98' }, spoil)).toEqual({ version: 'v98.1.0', installed: ['mise', 'node'] });
  expect(await run({ '.tool-versions': 'nodejs 98.1.0' }, 'node -v')).toEqual({ version: 'v98.1.0', installed: [] });
  expect(await run({ 'pnpm-lock.yaml': "lockfileVersion: '9.0'" }, 'pnpm --version')).toEqual({
    version: expect.stringMatching(/^10\./),
    installed: ['pnpm'],
  });
}

test('a version is installed once, by the real mise or from npm, and no repository can alter it', (context) =>
  installsOnce(context));

describe('in Docker', () => {
  const engine = testEngine();
  test('the same', (context) => installsOnce(context, { ...engine.env, PROPR_SANDBOX: 'docker' }));
});
