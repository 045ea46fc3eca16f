// Runs inside the sandbox, with nothing but Node's own modules. When it exits, every process in there is killed.
import { accessSync, closeSync, constants, existsSync, readdirSync, readFileSync } from 'node:fs';
import { openPort } from './bridge.mjs';
import { type Command, startCommand } from './command.mjs';
import { encodeFrame, type Frame, type Request, type Setup } from './protocol.mjs';

const lease = setTimeout(() => fail('the worker was silent for a whole lease'), Number(process.argv[2]));
const commands = new Map<number, Command>();
let setup: Setup;

// Agents run `pkill node`. And without a listener, SIGUSR1 would open Node's inspector to them.
process.title = 'launcher';
for (const signal of ['SIGUSR1', 'SIGUSR2', 'SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT']) process.on(signal, () => {});
process.on('uncaughtException', (error) => fail(error.message));

function fail(reason: string): never {
  process.stderr.write(`${reason}\n`);
  process.exit(1);
}

function send(frame: Frame): void {
  process.stdout.write(encodeFrame(frame));
}

/** What the service's own parent left open would otherwise reach every command. Node's own close on exec. */
function closeInheritedDescriptors(): void {
  const closesOnExec = 0o2000000;
  for (const fd of readdirSync('/proc/self/fd').map(Number)) {
    if (fd <= 2 || !existsSync(`/proc/self/fdinfo/${fd}`)) continue;
    const flags = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8'))?.[1];
    if (flags && !(Number.parseInt(flags, 8) & closesOnExec)) closeSync(fd);
  }
}

async function prepare({ user, workspace, ports }: Setup): Promise<void> {
  closeInheritedDescriptors();
  if (user) {
    // This drops every capability. It also makes the kernel refuse the agent this process's memory and descriptors.
    process.setgroups?.([]);
    process.setgid?.(user.gid);
    process.setuid?.(user.uid);
  }
  accessSync(workspace, constants.W_OK);
  await Promise.all(ports.map(openPort));
  send({ kind: 'ready', id: 0, payload: Buffer.alloc(0) });
}

function handle(request: Request): void {
  if (request.type === 'setup') {
    setup = request;
    void prepare(request);
  } else if (request.type === 'exec') {
    const { id } = request;
    const command = startCommand(setup, request, (kind, payload) => send({ kind, id, payload }));
    commands.set(id, command);
  } else if (request.type === 'input') {
    commands.get(request.id)?.input(request.text);
  } else if (request.type === 'stop') {
    commands.get(request.id)?.stop(request.graceMs);
  } else if (request.type === 'consumed') {
    commands.get(request.id)?.consumed(request.stream, request.bytes);
  }
}

let partial = '';
process.stdin.setEncoding('utf8');
process.stdin.on('end', () => process.exit(0));
process.stdin.on('data', (text: string) => {
  lease.refresh();
  const lines = text.split('\n');
  lines[0] = partial + lines[0];
  partial = lines.pop() ?? '';
  for (const line of lines) handle(JSON.parse(line));
});
