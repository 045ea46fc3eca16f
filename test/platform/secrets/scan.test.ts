import { createHash, generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRedactor, isSecretVariable, redactKeys, scanForSecrets } from '../../../src/platform/secrets/index.js';

// In pieces, so that scanners pass over this file.
const TOKEN = ['ghp', 'wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx'].join('_');
const PEM = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
const KNOWN = 'our-own-provider-key';

function scan(...hunks) {
  const known = createRedactor();
  known.add(KNOWN, 'first half\nsecond half', { name: 'OURS', value: 'ours-7f3a9c1e', owner: 'us' });
  known.add({ name: 'THEIRS', value: 'theirs-7f3a9c1e', owner: 'them' });
  async function* lines() {
    for (const [path, first, text] of hunks) {
      yield* text.split('\n').map((line, offset) => ({ path, line: first + offset, text: line }));
    }
  }
  return scanForSecrets(lines(), { known, owners: ['us'], allowed: [], published: async () => new Set() });
}

test('gives file, line and rule, with known secrets first', async () => {
  expect(
    await scan(['a.js', 3, 'clean'], ['a.js', 40, `\nconst token = '${TOKEN}';`], ['b.txt', 7, btoa(`x:${KNOWN}`)]),
  ).toMatchObject([
    { path: 'b.txt', line: 7, rule: 'known-secret', kind: 'credential' },
    { path: 'a.js', line: 41, rule: 'github', kind: 'rule' },
  ]);
});

test("a key in an agent's words is hidden", async () => {
  expect(await redactKeys(`Tested with ${TOKEN}, in src/some/long/path.ts.`)).toBe(
    'Tested with [REDACTED], in src/some/long/path.ts.',
  );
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
    { line: 27, kind: 'credential' },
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
    { line: 5, kind: 'credential' },
    { line: 6, kind: 'rule' },
  ]);
});

test('guesses are bounded, and do not crowd out a known secret', async () => {
  const findings = await scan(
    ['many', 1, Array.from({ length: 3000 }, (_, n) => TOKEN.slice(0, -4) + (1000 + n)).join('\n')],
    ['last', 1, KNOWN],
  );
  expect(findings).toHaveLength(51);
  expect(findings[0]).toMatchObject({ path: 'last', kind: 'credential' });
});

test("the scanner's profiler keeps nothing, or each file would cost more than the last", async () => {
  await scan(['a.js', 1, 'one'], ['b.js', 1, 'two']);
  expect(performance.getEntriesByType('mark').filter(({ name }) => name.startsWith('@'))).toEqual([]);
});

const RANDOM = 'q7Lm2Xv9Rt4Bn8Kc3Wd6Yh1Zp5Fs0GjUeAoTiNy4';

test("a variable of the task's own is named, and another's is no finding", async () => {
  expect(await scan(['a', 1, 'theirs-7f3a9c1e\nours-7f3a9c1e'])).toMatchObject([
    { line: 2, rule: 'OURS', kind: 'variable' },
  ]);
});

test.each([
  ['stripe', `STRIPE_KEY=sk_live_${RANDOM.slice(0, 24)}`],
  ['google', `https://maps.test/api?key=AIza${RANDOM.slice(0, 35)}&v=3`],
  ['aws', `aws_secret_access_key = ${RANDOM}`],
  ['aws', `id: ${'AKIA'}Q7LM2XV5RT4BN6KC`],
  ['telegram', `"1100245873:AA${RANDOM.slice(0, 33)}"`],
  ['database-connection-string', `postgres://app:${RANDOM}@localhost/app`],
  ['database-connection-string', `mysql://app:${'Sunshine'}42@db.acme.io/app`],
  ['login-in-address', `REDIS_URL=rediss://default:${RANDOM}@cache.acme.io:6379`],
  ['login-in-address', `postgresql+psycopg2://app:${RANDOM}@db.acme.io/prod`],
  ['MISTRAL_API_KEY', `MISTRAL_API_KEY=${RANDOM.slice(0, 32)}`],
  ['MISTRAL_API_KEY', `MISTRAL_API_KEY=${RANDOM.slice(0, 32)} GH=ghp_${'x'.repeat(36)}`],
  ['DD_API_KEY', `export DD_API_KEY="${RANDOM.slice(0, 32)}"`],
])('%s is found in %s', async (rule, text) => {
  expect(await scan(['.env', 1, text])).toMatchObject([{ rule }]);
});

test.each([
  'postgres://postgres:postgres@localhost/test',
  'mysql://app:app_password@db:3306/app',
  'mongodb://root:example@mongo:27017',
  'postgresql://ci:$DB_PASSWORD@db.acme.io/app',
  `GH_TOKEN=ghp_${'x'.repeat(36)}`,
  `sk_live_${'0'.repeat(24)}`,
  `sk_test_${RANDOM}`,
  `${'AKIA'}IOSFODNN7EXAMPLE`,
  `data:image/png;base64,${RANDOM}/AIza${RANDOM.slice(0, 35)}/${RANDOM}`,
  'redis://:local_password@cache:6379',
  `STRIPE_KEY=sk_test_${RANDOM}`,
  `VITE_PUBLIC_MAP_KEY=${RANDOM}`,
  `RELEASE=${RANDOM}`,
  'OPENAI_API_KEY=put-the-key-of-the-team-here',
])('%s is no finding', async (text) => {
  expect(await scan(['.env.example', 1, text])).toEqual([]);
});

test.each(['production', 'postgres', 'Development', 'localhost', 'postgres://postgres:postgres@localhost/test'])(
  '%s is not hidden, whoever calls it a secret',
  (value) => {
    const redactor = createRedactor();
    redactor.add(value);
    expect(redactor.redact(`use ${value}`)).toBe(`use ${value}`);
  },
);

test("an address's password is hidden without the rest, too", () => {
  const redactor = createRedactor();
  redactor.add(`postgres://app:${RANDOM}@localhost/app`);
  expect(redactor.redact(`PGPASSWORD=${RANDOM}`)).toBe('PGPASSWORD=[REDACTED]');
});

test.each([
  ['ANTHROPIC_MODEL', 'claude-opus-4-5-20251101', false],
  ['BASE_URL', 'https://api.example.com/v1', false],
  ['NODE_OPTIONS', '--max-old-space-size=4096', false],
  ['GIT_AUTHOR_NAME', 'Ada Lovelace', false],
  ['MAX_THINKING_TOKENS', '10000000', false],
  ['DB_PASSWORD', 'correct-horse-battery', true],
  ['STORE', 'redis://app:sunshine@cache.acme.io', true],
])('%s=%s is a secret: %s', (name, value, expected) => {
  expect(isSecretVariable(name, value)).toBe(expected);
});

test('a generated key is a secret under any name', () => {
  const encodings = fc.constantFrom('hex' as const, 'base64' as const, 'base64url' as const);
  const property = fc.property(fc.nat(), encodings, (seed, encoding) => {
    expect(isSecretVariable('X', createHash('md5').update(String(seed)).digest(encoding))).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
