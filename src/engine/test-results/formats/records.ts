import { z } from 'zod';
import { malformed } from '../report.js';
import type { AddTest, LineReader } from '../types.js';

const record = z.object({
  name: z.string(),
  file: z.string().nullable(),
  status: z.enum(['passed', 'failed', 'skipped']),
  isSuiteError: z.boolean().optional(),
});

/** The JSON lines that the reporters in `assets/reporters` write. */
export function recordReader(add: AddTest): LineReader {
  // Only the last line may be broken: the runner was killed as it wrote.
  let isBroken = false;
  return {
    read(line) {
      if (isBroken) throw malformed('a line is not a test result');
      const parsed = record.safeParse(parseJson(line));
      if (parsed.success) add(parsed.data);
      else isBroken = true;
    },
  };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
