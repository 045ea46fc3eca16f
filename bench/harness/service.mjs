import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createClient } from '../../dist/contract/index.js';
import { PROJECT } from './scope.mjs';

export const CLI = join(PROJECT, 'dist/cli/main.js');

/** One process of the built product. Waiting for a line of its log costs it nothing, unlike polling. */
export async function startProcess(scope, args, { env, dir = scope.folder() } = {}) {
  const dataDir = join(dir, 'data');
  const child = scope.spawn(process.execPath, [CLI, ...args], {
    env: { HOME: dir, PROPR_DATA_DIR: dataDir, PROPR_TOOLCHAIN_SOURCES: 'none', ...env },
  });
  const entries = [];
  const log = new EventEmitter().setMaxListeners(0);
  createInterface({ input: child.stderr }).on('line', (line) => {
    entries.push(line.startsWith('{') && line.endsWith('}') ? JSON.parse(line) : { msg: line });
    log.emit('entry');
  });
  child.stdout.resume();
  void child.exited.then(() => log.emit('entry', 'last'));

  async function logged(test) {
    for (let isLast = false; !entries.some(test); [isLast] = await once(log, 'entry')) {
      if (isLast) throw new Error(`pullwright ${args[0]} ended: ${entries.at(-1)?.msg}`);
    }
    return entries.find(test);
  }
  const megabytes = (field) =>
    Math.round(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1] / 1024);
  const { url } = await logged(({ msg }) => msg === 'Started');
  return {
    child,
    dir,
    dataDir,
    url,
    entries,
    logged,
    memoryMb: () => megabytes('VmRSS'),
    peakMb: () => megabytes('VmHWM'),
  };
}

export async function startService(scope, options) {
  const service = await startProcess(scope, ['serve', '--port', '0'], options);
  const token = readFileSync(join(service.dataDir, 'admin-token'), 'utf8').trim();
  const api = createClient({ url: service.url, token });

  /** Indexing competes for the processor, so nothing is measured until it is over. */
  const indexed = (repository) =>
    scope.until(async () => {
      const { status, error } = await api.getIndex({ repository });
      if (status === 'failed') throw new Error(`Indexing failed: ${error}`);
      return status === 'indexed';
    });

  /** Throws unless the task completed, so that a quick failure is never taken for speed. */
  async function completed(id) {
    await service.logged(({ msg, taskId }) => taskId === id && msg === 'Task released');
    const task = await api.getTask({ id });
    if (task.state !== 'completed' || task.error) throw new Error(`A task is ${task.state}: ${task.error}`);
    return task;
  }

  return {
    ...service,
    token,
    api,
    indexed,
    completed,
    addAgent: (command, alias = 'bench') => api.addAgent({ alias, type: 'command', command, default: true }),
    /** `port` is one on loopback that its sandboxes may reach. */
    async addRepository(source, port) {
      const { id } = (await api.addRepository({ source })).repository;
      const portForwards = [{ name: 'bench', port, targetHost: '127.0.0.1', targetPort: port }];
      if (port) await api.updateRepository({ repository: id, portForwards });
      await indexed(id);
      return id;
    },
    async runTask(repository, instruction = 'Edit one file', agent = undefined) {
      const submittedAt = Date.now();
      return { ...(await completed((await api.submitTask({ repository, instruction, agent })).id)), submittedAt };
    },
  };
}

export const timeOf = (task, type) => Date.parse(task.events.find((event) => event.type === type).at);

/** When `EDITING_AGENT` began. Throws unless its edit was pushed. */
export function agentStartOf({ commit, summary }) {
  if (commit && /^\d{13}$/.test(summary)) return Number(summary);
  throw new Error(`A task pushed ${commit ?? 'nothing'}, and its agent said "${summary}".`);
}

/** Prints the time in milliseconds, which becomes the task's summary, and edits one file. */
export const EDITING_AGENT = 'date +%s%3N; date +%s%N >> NOTES.md';
