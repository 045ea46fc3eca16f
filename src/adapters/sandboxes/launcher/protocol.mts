// What the worker and the launcher say to each other over the launcher's standard input and output.

export const EGRESS_DIR = '/run/propr-egress';
export const SOCKET_NAME = 'socket';

/** The launcher stops reading a stream while this much of it has not been acknowledged. */
export const WINDOW_BYTES = 512 * 1024;
export const CHUNK_BYTES = 64 * 1024;
/** The most that an unprivileged process can make a pipe hold. It is sent at once when the command exits. */
export const PIPE_BYTES = 1024 * 1024;

export type StreamName = 'stdout' | 'stderr';

export interface Setup {
  ports: number[];
  workspace: string;
  /** Laid under each command's own variables. */
  env: Record<string, string>;
  /** Folders that go before each command's PATH. */
  path: string[];
  /** Put before each command's arguments. */
  prefix: string[];
  /** The ids to take, when the launcher is started as root. */
  user?: { uid: number; gid: number };
}

/** From the worker, one JSON line each. */
export type Request =
  | ({ type: 'setup' } & Setup)
  | { type: 'heartbeat' }
  | { type: 'exec'; id: number; argv: string[]; env: Record<string, string>; stdin?: string | { open: true } }
  /** Null closes it. */
  | { type: 'input'; id: number; text: string | null }
  | { type: 'stop'; id: number; graceMs: number }
  | { type: 'consumed'; id: number; stream: StreamName; bytes: number };

/** From the launcher: a byte for the kind, the command's id, the payload's length, the payload. */
const kinds = ['ready', 'stdout', 'stderr', 'exit'] as const;
const HEADER_BYTES = 9;

export interface Frame {
  kind: (typeof kinds)[number];
  id: number;
  payload: Buffer;
}

export function encodeFrame({ kind, id, payload }: Frame): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt8(kinds.indexOf(kind), 0);
  header.writeUInt32BE(id, 1);
  header.writeUInt32BE(payload.length, 5);
  return Buffer.concat([header, payload]);
}

/** Takes a stream's chunks and gives the frames that each completes. Throws on anything that is not a frame. */
export function frameDecoder(): (chunk: Buffer) => Frame[] {
  let pending: Buffer = Buffer.alloc(0);
  return (chunk) => {
    pending = Buffer.concat([pending, chunk]);
    const frames: Frame[] = [];
    while (pending.length >= HEADER_BYTES) {
      const kind = kinds[pending.readUInt8(0)];
      const length = pending.readUInt32BE(5);
      if (!kind || length > CHUNK_BYTES) throw new Error('the launcher sent something that is not a frame');
      const end = HEADER_BYTES + length;
      if (pending.length < end) break;
      frames.push({ kind, id: pending.readUInt32BE(1), payload: pending.subarray(HEADER_BYTES, end) });
      pending = pending.subarray(end);
    }
    return frames;
  };
}
