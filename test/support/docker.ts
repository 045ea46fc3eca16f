import { chmodSync, existsSync, mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { BASE_IMAGE, CACHE, engineObstacle, IMAGES } from '../../scripts/setup/docker.mjs';
import { startEngine } from '../../scripts/setup/docker-engine.mjs';

export { BASE_IMAGE };

/**
 * A throwaway engine for the tests of this file or `describe`, which are skipped, in CI too, where none can start.
 * It has `BASE_IMAGE` (Debian, git, curl, Node) and the product's default image, which adds Claude Code.
 *
 *     const engine = testEngine();
 *     test('…', () => testInstance({ ...engine.env, PROPR_SANDBOX: 'docker' }));
 */
export function testEngine() {
  let started: Awaited<ReturnType<typeof startEngine>> | undefined;
  const engine = {
    /** Points a client at the engine. Until that has started, at nothing, and never at the machine's own. */
    env: { DOCKER_HOST: 'unix:///dev/null' },
    /** Why there is no engine, for a later `beforeAll` to look at. */
    missing: engineObstacle() ?? (existsSync(IMAGES) ? undefined : 'its images are not made (npm test makes them)'),
    /** Runs the client, and gives its trimmed output. */
    docker: (...args: string[]): Promise<string> => started.docker(...args),
  };

  beforeAll(async () => {
    if (engine.missing) return;
    const dir = mkdtempSync(join(CACHE, 'engine-'));
    chmodSync(dir, 0o755);
    mkdirSync(join(dir, 'data'));
    await execa('cp', ['--archive', join(IMAGES, 'image'), join(dir, 'data')]);
    // Layers never change, so links will do.
    await execa('cp', ['--archive', '--link', join(IMAGES, 'overlay2'), join(dir, 'data')]);
    try {
      started = await startEngine(dir);
      Object.assign(engine.env, started.env);
    } catch (error) {
      engine.missing = error.message;
    }
  });
  beforeEach(({ skip }) => {
    if (engine.missing) skip(`No Docker engine: ${engine.missing}`);
  });
  afterAll(() => started?.stop());
  return engine;
}
