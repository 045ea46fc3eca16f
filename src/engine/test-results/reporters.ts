import { chmodSync, constants, copyFileSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { open, readdir, unlink } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { Mount } from '../../contract/index.js';
import { packagePath } from '../../platform/config/index.js';
import type { Collection } from './collection.js';
import { cargoReader } from './formats/cargo.js';
import { recordReader } from './formats/records.js';
import { readLines } from './lines.js';
import { withoutColours } from './output.js';
import { checkSize, decode, readReport } from './read-report.js';
import type { AddTest } from './types.js';

// The files in assets/reporters name these paths too. Coverage tools and transpilers leave `node_modules` alone.
const REPORTERS_DIR = '/opt/propr/node_modules/reporters';
export const RESULTS_DIR = '/opt/propr/results';

const SHIMMED = ['node', 'bun', 'python', 'python3', 'pytest', 'coverage', 'uv', 'poetry', 'go', 'cargo', 'ctest'];

/** Shell text that switches the reporters on for the commands after it. */
export const ENABLE_REPORTERS = `. ${REPORTERS_DIR}/enable.sh`;

type Format = { name: string; read(bytes: AsyncIterable<Uint8Array>, add: AddTest): Promise<void> };

const FORMATS: Record<string, Format> = {
  '.jsonl': { name: "A test runner's report", read: (bytes, add) => readLines(decode(bytes), recordReader(add)) },
  '.xml': { name: "A test runner's report", read: readReport },
  '.cargo': {
    name: 'The output of cargo test',
    read(bytes, add) {
      const reader = cargoReader(add);
      return readLines(decode(bytes), { ...reader, read: (line) => reader.read(withoutColours(line)) });
    },
  },
};

export interface Reporters {
  mounts: Mount[];
  /** Where the host sees `RESULTS_DIR`. */
  resultsFolder: string;
}

/** Copies the reporters, since the package may be unreadable for the sandbox's user, or out of a Docker engine's sight. */
export function installReporters(runFolder: string): Reporters {
  const assets = packagePath('assets/reporters');
  const copy = makeFolder(join(runFolder, 'reporters'), 0o755);
  for (const folder of ['python', 'programs']) makeFolder(join(copy, folder), 0o755);
  for (const folder of ['.', 'python']) {
    for (const file of readdirSync(join(assets, folder), { withFileTypes: true }).filter((entry) => entry.isFile())) {
      copyFileSync(join(assets, folder, file.name), join(copy, folder, file.name));
      chmodSync(join(copy, folder, file.name), 0o755);
    }
  }
  for (const program of SHIMMED) symlinkSync('../shim.sh', join(copy, 'programs', program));
  const resultsFolder = makeFolder(join(runFolder, 'results'), 0o777);
  makeFolder(join(resultsFolder, 'bin'), 0o777);
  const mounts = [
    { source: copy, target: REPORTERS_DIR, writable: false },
    { source: resultsFolder, target: RESULTS_DIR, writable: true },
  ];
  return { mounts, resultsFolder };
}

function makeFolder(path: string, mode: number): string {
  mkdirSync(path);
  chmodSync(path, mode);
  return path;
}

/** Reads and removes what the reporters wrote. The folder is a mount point, so the sandbox cannot swap it for a link. */
export async function takeReporterResults(folder: string, collection: Collection): Promise<void> {
  for (const name of (await readdir(folder)).sort()) {
    const format = FORMATS[extname(name)];
    if (!format) continue;
    const path = join(folder, name);
    await collection.read(format.name, async (add) => {
      const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      try {
        await unlink(path);
        const { size } = await file.stat();
        checkSize(size);
        // A process that the check left running may still be writing.
        if (size > 0) await format.read(file.createReadStream({ start: 0, end: size - 1, autoClose: false }), add);
      } finally {
        await file.close();
      }
    });
  }
}
