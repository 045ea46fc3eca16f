import type { AddTest, LineReader } from '../types.js';

const RESULT = /^ *\d+\/\d+ Test +#\d+: (.{1,1000}?) \.{1,1000}(?: {3}|\*{3})(Passed|Skipped|Not Run \(Disabled\)|)/;

/** What CTest prints. `make test` starts it by its full path, where no reporter can be switched on. */
export function ctestReader(add: AddTest): LineReader {
  return {
    read(line) {
      const [, name, word] = RESULT.exec(line) ?? [];
      if (name) add({ name, file: null, status: word === 'Passed' ? 'passed' : word ? 'skipped' : 'failed' });
    },
  };
}
