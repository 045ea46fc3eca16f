import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeFrame, frameDecoder } from '../../../src/adapters/sandboxes/launcher/protocol.mjs';
import { sandboxNames } from '../../../src/adapters/sandboxes/registry.js';
import { readLimits } from '../../../src/adapters/sandboxes/variables.js';
import { Environment, packagePath } from '../../../src/platform/config/index.js';
import { makeRepository, writeFiles } from '../../support/git.js';
import { testInstallation } from '../../support/service.js';
import { tempDir } from '../../support/temp.js';
import { testBed } from './support.js';

test('each folder is a registered sandbox, and an unknown name gets the list', () => {
  const entries = readdirSync(packagePath('src/adapters/sandboxes'), { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory() && entry.name !== 'launcher');
  expect(folders.map(({ name }) => name)).toEqual(sandboxNames.toSorted());
  const { sandboxes } = testBed();
  expect(sandboxNames.map((name) => sandboxes.get(` ${name.toUpperCase()}`).name)).toEqual(sandboxNames);
  expect(() => sandboxes.get('none')).toThrow('use bubblewrap or docker');
});

const limitsOf = (variables, cpus = 16) => readLimits(new Environment({ HOME: tempDir(), ...variables }), cpus);

test('the limits are 6 GiB, up to four CPUs and 512 processes unless set', () => {
  expect(limitsOf({})).toEqual({ memoryBytes: 6 * 2 ** 30, cpus: 4, processes: 512 });
  expect([limitsOf({}, 2).cpus, limitsOf({ AGENT_CONTAINER_CPU_LIMIT: '8' }).cpus]).toEqual([2, 8]);
  for (const size of ['1.5g', '1536M', ' 1.5 GiB\r', '1536mb', '1610612736']) {
    expect(limitsOf({ AGENT_CONTAINER_MEMORY_LIMIT: size }).memoryBytes, size).toBe(1.5 * 2 ** 30);
  }
});

test.each([
  ['AGENT_CONTAINER_MEMORY_LIMIT', ['lots', '6', '-1g', '0', '6gg', '1,5g', '99999999t']],
  ['AGENT_CONTAINER_CPU_LIMIT', ['all', '0', '-1', '1,5', 'Infinity']],
  ['AGENT_CONTAINER_PIDS_LIMIT', ['many', '0', '-1', '100.5']],
  ['AGENT_CONTAINER_NETWORK', ['host']],
  ['PROPR_SANDBOX', ['none']],
  ['PROPR_SANDBOX_PATHS', ['~/tools', '/opt/a:b']],
  ['HOST_PROPR_DATA_DIR', ['~/.propr', '$HOME/.propr', 'data']],
  ['HOST_PROPR_EGRESS_SOCKET_DIR', ['sockets']],
])('a bad %s is refused with what to set', (name, values) => {
  for (const value of values)
    expect(() => testBed({ [name]: value }), value).toThrow(new RegExp(`^${name} is .*; set`));
});

test('`run` refuses a sandbox that cannot start, with status 2 and the remedy', async () => {
  const bin = tempDir();
  writeFiles(bin, { bwrap: '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1\n' });
  chmodSync(join(bin, 'bwrap'), 0o755);
  const installation = testInstallation({ PATH: `${bin}:/usr/bin:/bin`, DOCKER_HOST: `unix://${bin}/no-engine.sock` });
  const repo = makeRepository();
  for (const [sandbox, sentence] of [
    ['bubblewrap', /^error: bubblewrap could not start .*; (allow this user|run "pullwright doctor --fix").*$/],
    ['docker', /^error: The (Docker engine cannot be reached; start it|docker command is not installed; install).*$/],
  ]) {
    const args = ['run', '--repo', repo, '--sandbox', sandbox, '--agent-command', 'true', 'Try'];
    expect(await installation.cli(args)).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(sentence) });
  }
});

test('the image pins the versions that the tests drive', () => {
  const { dependencies } = JSON.parse(readFileSync(packagePath('test/tools/package.json'), 'utf8'));
  const dockerfile = readFileSync(packagePath('Dockerfile.agent'), 'utf8');
  const pins = [...dockerfile.matchAll(/^ARG (\w+)=(\S+)$.*?"(\S+)@\$\1"/gms)];
  const { jest: _jest, mocha: _mocha, ...clis } = dependencies;
  expect(Object.fromEntries(pins.map(([, , version, name]) => [name, version]))).toEqual(clis);
});

test("the launcher's frames survive any split", () => {
  const frame = fc.record({
    kind: fc.constantFrom('ready', 'stdout', 'stderr', 'exit'),
    id: fc.nat(),
    payload: fc.uint8Array().map(Buffer.from),
  });
  fc.assert(
    fc.property(fc.array(frame), fc.integer({ min: 1, max: 40 }), (frames, size) => {
      const [bytes, decode, decoded] = [Buffer.concat(frames.map(encodeFrame)), frameDecoder(), []];
      for (let at = 0; at < bytes.length; at += size) decoded.push(...decode(bytes.subarray(at, at + size)));
      expect(decoded).toEqual(frames);
    }),
  );
});
