import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Environment } from '../../../src/platform/config/index.js';
import { tempDir } from '../../support/temp.js';

function read(content) {
  const dataDir = tempDir();
  writeFileSync(join(dataDir, '.env'), content);
  return new Environment({ PROPR_DATA_DIR: dataDir }).raw;
}

test.each(['\n', '\r\n', '\r'])('a .env file is read as people write it, with lines ending in %j', (end) => {
  const lines = [
    '\uFEFF# keys',
    'export PLAIN = one two # why#not',
    '  ',
    'HASH="a#b"',
    "SINGLE='c#d' # quoted",
    'EMPTY= # none',
    'COLON: e',
    'PEM="-----BEGIN',
    'no assignment \\" here',
    '-----END"',
    'LAST=José',
  ];
  expect(read(lines.join(end))).toMatchObject({
    PLAIN: 'one two',
    HASH: 'a#b',
    SINGLE: 'c#d',
    EMPTY: '',
    COLON: 'e',
    PEM: '-----BEGIN\nno assignment \\" here\n-----END',
    LAST: 'José',
  });
});

test.each([
  ['AGENT_NETWORK_MODE hunter2', /^Line 2 .* sets no variable/],
  ['set DAILY_MAX_COST_USD=hunter2', /^Line 2 .* sets no variable/],
  ['KEY=hunter2#rest', /^Line 2 .* would cut its value/],
  ['KEY=#hunter2', /^Line 2 .* would cut its value/],
  ['KEY="hunter2\nNEXT=1', /^Line 2 .* never closed/],
  [Buffer.from('NAME=José', 'latin1'), /not UTF-8/],
  [Buffer.from('KEY=hunter2', 'utf16le'), /not UTF-8/],
])('%s is refused, and not shown', (line, message) => {
  const attempt = () => read(Buffer.concat([Buffer.from('A=1\n'), Buffer.from(line)]));
  expect(attempt).toThrow(message);
  expect(attempt).not.toThrow('hunter2');
});
