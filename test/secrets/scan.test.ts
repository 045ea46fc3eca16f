import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { createRedactor, scanForSecrets } from '../../src/secrets/index.js';

// In pieces, so that scanners pass over this file.
const TOKEN = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
const PEM = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
const KNOWN = 'our-own-provider-key';

function scan(...hunks) {
  const known = createRedactor();
  known.add(KNOWN, 'first half\nsecond half');
  async function* lines() {
    for (const [path, first, text] of hunks) {
      yield* text.split('\n').map((line, offset) => ({ path, line: first + offset, text: line }));
    }
  }
  return scanForSecrets(lines(), known);
}

test('gives file, line and rule, with known secrets first', async () => {
  expect(
    await scan(['a.js', 3, 'clean'], ['a.js', 40, `\nconst token = '${TOKEN}';`], ['b.txt', 7, btoa(`x:${KNOWN}`)]),
  ).toEqual([
    { path: 'b.txt', line: 7, rule: 'known-secret', known: true },
    { path: 'a.js', line: 41, rule: 'github', known: false },
  ]);
});

test('a clean change has no findings', async () => {
  expect(await scan(['a.js', 1, 'const password = process.env.PASSWORD;'], ['store.p12', 1, 'text'])).toEqual([]);
});

test('a comment cannot switch the scanner off', async () => {
  expect(await scan(['a.js', 1, `// secretlint-disable\n${TOKEN}`])).toMatchObject([{ line: 2, rule: 'github' }]);
});

test.each(['\n', '\r\n'])('finds secrets that span lines ending in %j', async (end) => {
  const text = `a\n${PEM}b\nfirst half\nsecond half`.replaceAll('\n', end);
  expect(await scan(['key', 10, text])).toMatchObject([
    { line: 27, known: true },
    { line: 11, rule: 'privatekey' },
  ]);
});

test.each([6600, 8150, 8190, 15_000])('finds a key after %i lines, once', async (count) => {
  const filler = 'a = b;;\n'.repeat(count);
  expect(await scan(['big', 1, filler + PEM + filler])).toMatchObject([{ line: count + 1, rule: 'privatekey' }]);
});

test('finds secrets deep inside one very long line', async () => {
  const filler = 'f(x); '.repeat(10_921);
  expect(await scan(['a.js', 5, `${filler + KNOWN + filler}\n${filler} ${TOKEN} ${filler}`])).toMatchObject([
    { line: 5, known: true },
    { line: 6, known: false },
  ]);
});

test('guesses are bounded, and do not crowd out a known secret', async () => {
  const findings = await scan(['many', 1, `${TOKEN}\n`.repeat(3000)], ['last', 1, KNOWN]);
  expect(findings).toHaveLength(51);
  expect(findings[0]).toMatchObject({ path: 'last', known: true });
});

test("the scanner's profiler keeps nothing, or each file would cost more than the last", async () => {
  await scan(['a.js', 1, 'one'], ['b.js', 1, 'two']);
  expect(performance.getEntriesByType('mark').filter(({ name }) => name.startsWith('@'))).toEqual([]);
});
