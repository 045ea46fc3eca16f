import { once } from 'node:events';
import { chmodSync, chownSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { sandboxNames } from '../../../src/adapters/sandboxes/registry.js';
import { packagePath } from '../../../src/platform/config/index.js';
import { testEngine } from '../../support/docker.js';
import { writeFiles } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { isRoot, newMark, processesWith, testBed } from './support.js';

/** What every sandbox promises. Docker comes first, since its engine must start before `becomeService` gives up root. */
export function contractTests(becomeService = () => {}) {
  describe.each([...new Set(['docker', ...sandboxNames])])('%s', (name) => {
    const engine = name === 'docker' ? testEngine() : undefined;
    beforeAll(becomeService);
    const bed = (variables = {}) => testBed({ PROPR_SANDBOX: name, ...engine?.env, ...variables });
    const containers = async () => (engine ? engine.docker('ps', '--all', '--quiet') : '');
    isolationTests(bed);
    commandTests(bed);
    endingTests(bed, containers);
  });
}

function isolationTests(bed: typeof testBed) {
  test('the agent is unprivileged, and sees its own folders, its ports and nothing else', async () => {
    const { start, dir, hostHome, workspace, home, env } = bed({ SERVICE_SECRET: 'of-the-service' });
    const shared = tempDir();
    writeFiles(shared, { 'note.txt': 'shared' });
    writeFiles(hostHome, { '.ssh/key': 'private' });
    writeFiles(workspace, { 'given.txt': 'given\n' });
    const accept = (connection) => void connection.end('HTTP/1.0 200 OK\r\n\r\nthrough the door').resume();
    const { sh, run, close } = await start({
      mounts: [{ source: shared, target: '/home/node/workspace/deep/shared', writable: false }],
      ports: [{ port: 3128, accept }],
    });

    expect(await sh('echo $(id -un) $HOME $PWD; test $(id -u) != 0')).toBe('node /home/node /home/node/workspace');
    expect(await sh('grep NoNewPrivs /proc/self/status')).toMatch(/1$/);
    // A user namespace, which some limits need, shows capabilities only in the bounding set.
    expect(await sh('grep -E "Cap(Inh|Prm|Eff|Amb)" /proc/self/status | cut -f2 | sort -u')).toBe('0'.repeat(16));
    expect(await sh('env')).not.toMatch(/of-the-service|DOCKER_HOST|PROPR_DATA_DIR/);
    const absent = { env: { A: hostHome, B: env.PROPR_DATA_DIR, C: dir } };
    expect(await sh('for path in "$A" "$B" "$C"; do test ! -e "$path"; done', absent)).toBe('');
    for (const refused of ['touch /usr/new', 'touch /etc/new', 'touch deep/shared/new', 'cat /etc/shadow']) {
      expect((await run(refused)).code, refused).toBe(1);
    }
    expect((await run('touch /run/propr-egress/new || touch /run/propr-launcher/new')).code).toBe(1);

    expect(await sh("awk -F: 'NR > 2 { print $1 }' /proc/net/dev")).toBe('lo');
    expect(await sh('curl -sS http://localhost:3128/')).toBe('through the door');
    expect(await sh('test -s /etc/ssl/certs/ca-certificates.crt; cat deep/shared/note.txt')).toBe('shared');

    await sh('echo more >> given.txt; touch ~/kept /tmp/gone; cp /bin/true setuid; chmod u+s setuid');
    await close();
    expect(readFileSync(join(workspace, 'given.txt'), 'utf8')).toBe('given\nmore\n');
    expect(statSync(join(workspace, 'setuid')).uid).not.toBe(0);
    expect([readdirSync(workspace), readdirSync(home)]).toEqual([['given.txt', 'setuid'], ['kept']]);
  });

  test('a root service hands over only its own files, and follows no link', async ({ skip }) => {
    if (!isRoot()) skip('the service is not root');
    const { start, workspace } = bed();
    const outside = tempDir();
    writeFiles(outside, { 'target.txt': '', 'private.txt': 'private' });
    chmodSync(join(outside, 'private.txt'), 0o600);
    writeFiles(workspace, { 'ours.txt': '', 'theirs.txt': '' });
    chownSync(join(workspace, 'theirs.txt'), 4242, 4242);
    symlinkSync(outside, join(workspace, 'link'));
    const theirs = tempDir();
    chownSync(theirs, 4242, 4242);
    const mounts = [
      { source: outside, target: '/mnt/outside', writable: false },
      { source: theirs, target: '/mnt/theirs', writable: true },
    ];

    const { run } = await start({ mounts });

    const paths = [`${workspace}/ours.txt`, `${workspace}/theirs.txt`, theirs, `${outside}/target.txt`];
    expect(paths.map((path) => statSync(path).uid)).toEqual([60999, 4242, 4242, 0]);
    expect((await run('cat /mnt/outside/private.txt')).errors).toContain('Permission denied');
  });

  test('a missing program, a missing mount and a link in the way are refused, and leave nothing', async () => {
    const { start, provider, workspace, runFolders } = bed();
    const outside = tempDir();
    symlinkSync(outside, join(workspace, 'link'));
    const mounting = (source, target) => start({ mounts: [{ source, target, writable: false }] });

    await expect(start({ programs: ['sh', 'no-such-cli'] })).rejects.toMatchObject({
      code: 'agent_unavailable',
      message: expect.stringMatching(/^no-such-cli is not .*; /),
    });
    await expect(mounting(`${outside}/absent`, '/mnt/x')).rejects.toThrow('absolute path of something that exists');
    await expect(mounting(outside, '/home/node/workspace/link/x')).rejects.toThrow('is not a plain folder');
    expect([runFolders(), readdirSync(outside)]).toEqual([[], []]);
    expect(await Promise.all(['git', 'no-such-cli'].map((name) => provider.hasProgram(name)))).toEqual([true, false]);
  });
}

function commandTests(bed: typeof testBed) {
  test('commands get their input and variables, and report how they ended', async () => {
    const { run, sh, exec } = await bed().start();
    const [secret, mark] = [newMark(), newMark()];
    const prompt = 'détail '.repeat(500_000);

    expect((await run('cat /dev/stdin', { stdin: prompt })).output === prompt).toBe(true);
    expect(await run('echo out; echo err > /dev/stderr; exit 7')).toEqual({
      ...{ output: 'out\n', errors: 'err\n' },
      ...{ code: 7, signal: null, outOfMemory: false },
    });
    expect(await run('kill -KILL $$')).toMatchObject({ signal: 'SIGKILL', outOfMemory: false });
    expect(await run('', { argv: ['no-such-cli'] })).toMatchObject({ code: 127 });

    const script = `trap '' TERM; echo $TOKEN; sleep ${mark}; :`;
    const stubborn = exec({ argv: ['sh', '-c', script], env: { TOKEN: secret } });
    expect(String(await once(stubborn.stdout, 'data'))).toBe(`${secret}\n`);
    expect(processesWith(secret)).toEqual([]);
    stubborn.stop(50);
    expect(await stubborn.exit).toMatchObject({ signal: 'SIGKILL' });
    await expect.poll(() => processesWith(mark)).toEqual([]);

    // What a command leaves in the background stays for the next one, and is reaped when it ends.
    await sh(`sleep ${mark} & for n in $(seq 20); do (true &); done`);
    await expect.poll(() => sh('ps -eo stat= | grep -c Z || true')).toBe('0');
    expect(await sh('pkill node || true; pgrep -c sleep')).toBe('1');
  });

  test('a sandbox holds no more processes than its limit', async () => {
    const { provider, start } = bed({ AGENT_CONTAINER_PIDS_LIMIT: '40' });
    const [trial, limits] = await provider.diagnose();
    expect(trial.status).toBe('ok');
    // Where the kernel counts all sandboxes together, the finding says so and names that number.
    const most = Number(/(\d+) processes/.exec(limits.detail)?.[1] ?? 0);
    const { run } = await start();
    const { errors } = await run(`sh -c 'for n in $(seq ${most}); do sleep 600 & done'`);
    expect(/fork/i.test(errors), limits.detail).toBe(most > 0);
  });
}

function endingTests(bed: typeof testBed, containers: () => Promise<string>) {
  test('closing ends every process, and leaves only files that the service can delete', async () => {
    const { start, workspace, runFolders } = bed();
    const { sh, exec, close } = await start();
    const mark = newMark();
    await sh(`trap '' TERM HUP; setsid sleep ${mark} & (nohup sleep ${mark} &)
      for top in . /tmp; do mkdir -p $top/a/b; touch $top/a/b/c; chmod 0 $top/a/b/c $top/a/b $top/a; done`);
    const running = exec({ argv: ['sleep', mark], env: {} });
    await expect.poll(() => processesWith(`sleep\0${mark}`)).toHaveLength(3);

    await close();

    expect([processesWith(mark), runFolders(), await containers()]).toEqual([[], [], '']);
    expect([await running.exit, await text(running.stdout)]).toMatchObject([{ signal: 'SIGKILL' }, '']);
    expect(await exec({ argv: ['true'], env: {} }).exit).toMatchObject({ signal: 'SIGKILL' });
    rmSync(join(workspace, 'a'), { recursive: true });
  });

  function startWorker({ env, spec }, { mark, leaseMs = Number(mark), dieAtOnce = false }) {
    const PLAN = JSON.stringify({ spec: { ...spec, leaseMs }, mark, dieAtOnce });
    const options = { env: { ...env, PLAN }, extendEnv: false, reject: false, cwd: '/', detached: true };
    const worker = execa(process.execPath, [packagePath('test/adapters/sandboxes/worker.mjs')], options);
    onTestFinished(() => void worker.kill('SIGKILL'));
    return worker;
  }

  test.each([
    ['during a run', false],
    ['in the moment that it starts a sandbox', true],
  ])('a worker killed %s leaves no process, and a sweep removes the rest', async (_, dieAtOnce) => {
    const [place, mark] = [bed(), newMark()];
    const worker = startWorker(place, { mark, dieAtOnce });
    worker.stdout.once('data', () => worker.kill('SIGKILL'));
    const { signal, stderr } = await worker;
    expect(signal, stderr).toBe('SIGKILL');

    await expect.poll(() => processesWith(mark)).toEqual([]);
    expect(place.runFolders()).toHaveLength(1);
    await place.sandboxes.sweep();
    expect([place.runFolders(), await containers()]).toEqual([[], '']);
    expect(existsSync(join(place.workspace, 'locked/file'))).toBe(!dieAtOnce);
  });

  test('a sweep that comes before a postponed removal leaves the workspace alone', async () => {
    const place = bed();
    const removals: (() => Promise<void>)[] = [];
    await (await place.start({ postpone: (remove) => removals.push(remove) })).close();
    expect(place.runFolders()).toHaveLength(1);
    writeFiles(place.workspace, { locked: '' });
    chmodSync(join(place.workspace, 'locked'), 0);

    await place.sandboxes.sweep();
    expect(statSync(join(place.workspace, 'locked')).mode & 0o777).toBe(0);
    await Promise.all(removals.map((remove) => remove()));
    expect(place.runFolders()).toEqual([]);
  });

  test("a frozen worker's sandbox ends after a lease, and its folder is not swept", async () => {
    const [place, mark] = [bed(), newMark()];
    const worker = startWorker(place, { mark, leaseMs: 2500 });
    await once(worker.stdout, 'data');
    worker.kill('SIGSTOP');

    await expect.poll(() => processesWith(mark)).toEqual([]);
    await place.sandboxes.sweep();
    expect(place.runFolders()).toHaveLength(1);

    worker.kill('SIGKILL');
    await worker;
    await place.sandboxes.sweep();
    expect([place.runFolders(), await containers()]).toEqual([[], '']);
  });
}
