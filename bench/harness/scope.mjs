import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const PATH = [dirname(process.execPath), '/usr/bin', '/bin', '/usr/sbin', '/sbin'].join(':');

/** Owns the folders, processes and servers of one part, and ends them in reverse order. */
export class Scope {
  #undo = [];
  #closed = new AbortController();

  /** `undo` runs at once if the part has been given up meanwhile. */
  defer(undo) {
    if (this.#closed.signal.aborted) void undo();
    this.#closed.signal.throwIfAborted();
    this.#undo.push(undo);
  }

  folder() {
    const dir = mkdtempSync(join(tmpdir(), 'part-'));
    chmodSync(dir, 0o755);
    this.defer(() => execFileSync('rm', ['-rf', dir]));
    return dir;
  }

  /** With none of this machine's variables. */
  spawn(program, args, { env, ...options } = {}) {
    const child = spawn(program, args, { cwd: '/', ...options, env: { PATH, ...env } });
    const exited = once(child, 'close');
    this.defer(async () => {
      child.kill('SIGKILL');
      await exited;
    });
    return Object.assign(child, { exited });
  }

  /** Gives what the program printed, and throws unless it exits with 0. */
  async run(program, args, options) {
    const child = this.spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    const printed = { stdout: '', stderr: '' };
    for (const name of Object.keys(printed)) child[name].on('data', (text) => (printed[name] += text));
    const [code] = await child.exited;
    if (code !== 0) throw new Error(`${program} exited with ${code}: ${printed.stderr.slice(-2000)}`);
    return printed.stdout;
  }

  /** Gives its port on loopback. */
  async listen(server) {
    const sockets = new Set();
    server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    this.defer(() => {
      server.close();
      for (const socket of sockets) socket.destroy();
    });
    return server.address().port;
  }

  /** Starts one of the tests' servers. They are TypeScript, which Vite loads. */
  async server(file, start) {
    const { runnerImport } = await import('vite');
    const { module } = await runnerImport(join(PROJECT, 'test/support', file));
    const server = await start(module);
    this.defer(() => server.stop());
    return server;
  }

  sleep(ms) {
    return sleep(ms, null, { signal: this.#closed.signal });
  }

  async until(test, pauseMs = 100) {
    for (;;) {
      const found = await test();
      if (found) return found;
      await this.sleep(pauseMs);
    }
  }

  async close(onError) {
    this.#closed.abort();
    for (const undo of this.#undo.splice(0).reverse()) await Promise.resolve().then(undo).catch(onError);
  }
}
