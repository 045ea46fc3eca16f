import { Collection } from '../../../src/engine/test-results/collection.js';
import { readReport } from '../../../src/engine/test-results/read-report.js';
import { createRedactor } from '../../../src/platform/secrets/index.js';

/** Reads a report that arrives in these pieces. */
export async function read(pieces: Iterable<string | Uint8Array>, redactor = createRedactor()) {
  async function* bytes() {
    for (const piece of pieces) yield Buffer.from(piece);
  }
  const collection = new Collection(redactor);
  await collection.read('The report', (add) => readReport(bytes(), add));
  return { tests: collection.tests, problems: collection.reportProblems };
}
