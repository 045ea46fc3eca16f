import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { Finding, Mount } from '../../contract/index.js';

/** A port on 127.0.0.1 inside the sandbox. Its connections reach `accept` through the run's socket. */
export interface ServedPort {
  port: number;
  accept(connection: Socket): void;
}

/** Takes a removal that never rejects, to run it later. */
export type Postpone = (remove: () => Promise<void>) => void;

export interface SandboxSpec {
  /** Unique; names the container and the run's folder. */
  runId: string;
  /** Host folder, writable at `SANDBOX_WORKSPACE`. */
  workspace: string;
  /** Host folder, writable at `SANDBOX_HOME`. The caller fills it before, and may read it after `close`. */
  home: string;
  /** Applied in order, after those two, so they may lie inside them. */
  mounts: Mount[];
  /** Commands that must be on the PATH inside, such as the agent's CLI. */
  programs: string[];
  /** Folders that go first on the PATH: within `mounts`, or the host's where the provider `sharesHostPrograms`. */
  path?: string[];
  ports: ServedPort[];
  /** For sandboxes that have images; their default when absent. */
  image?: string;
  /** Whether the run may reach any public address. Only then does an administrator's choice of a real network apply. */
  openNetwork?: boolean;
  /** The sandbox ends itself when it has not heard from the worker for this long. */
  leaseMs: number;
  /** Takes the removal of the sandbox's own folder, which `close` otherwise waits for. */
  postpone?: Postpone;
}

export interface SandboxCommand {
  argv: string[];
  /** Laid over PATH, HOME and the like. Never appears in a process's arguments. */
  env: Record<string, string>;
  /** A text, after which standard input is closed, or `{ open: true }` to write to it while the process runs. */
  stdin?: string | { open: true };
}

export interface Exit {
  code: number | null;
  signal: string | null;
  outOfMemory: boolean;
}

export interface SandboxProcess {
  /** For a command with an open standard input. What comes after the process has ended is dropped. */
  stdin: { write(text: string): void; end(): void };
  /** Both must be read: a slow reader slows the process. They end when it exits, even if a child lives on. */
  stdout: Readable;
  stderr: Readable;
  /** Never rejects: a sandbox that died or was closed shows as a signal. */
  exit: Promise<Exit>;
  /** TERM to its process group, then KILL after the grace period. */
  stop(graceMs: number): void;
}

export interface Sandbox {
  /** The host folder that holds its `/tmp` and `/var/tmp`. */
  folder: string;
  /** What it last said, if it ended without being closed: its engine stopped, or the worker was frozen. */
  lossReason(): string | null;
  /** Runs as the unprivileged user, in the workspace. What it leaves in the background runs until `close`. */
  exec(command: SandboxCommand): SandboxProcess;
  /** Resolves within two seconds, when no process is left and the service's user can delete every file. Repeatable. */
  close(): Promise<void>;
}

export interface SandboxProvider {
  readonly name: string;
  /** Whether the programs inside are the host's, and not an image's. */
  readonly sharesHostPrograms: boolean;
  /** Throws `sandbox_unavailable` or `agent_unavailable`, with the remedy. */
  start(spec: SandboxSpec): Promise<Sandbox>;
  /** Starts one, uses it and closes it. Throws as `start` does. */
  verify(image?: string): Promise<void>;
  /** Whether a command would be on the PATH inside. */
  hasProgram(program: string, image?: string): Promise<boolean>;
  /** Where programs come from an image and not from the host: the command that builds one with the agents' CLIs. */
  readonly imageCommand?: string;
  /** Whether it works here, and which limits are in force. */
  diagnose(): Promise<Finding[]>;
  /** Removes the processes, containers, sockets and folders that dead workers of this data directory left. */
  sweep(): Promise<void>;
}

export interface Sandboxes {
  /** `PROPR_SANDBOX` when no name is given. Throws `invalid_config` for an unknown one. */
  get(name?: string): SandboxProvider;
  /** Sweeps after every kind of sandbox. Failures are logged. */
  sweep(): Promise<void>;
}
