import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRedactor } from '../../../src/platform/secrets/index.js';

const SECRET = 'pa55/w+rd "ü" &?>~\\end';
const base64 = (text, encoding = 'base64') => Buffer.from(text).toString(encoding);

function knowing(...secrets) {
  const redactor = createRedactor();
  redactor.add(...secrets);
  return redactor;
}

function streamed(redactor, text, cuts) {
  const stream = redactor.stream();
  const edges = [0, ...cuts.map((cut) => cut % (text.length + 1)).sort((a, b) => a - b)];
  return edges.map((edge, index) => stream.push(text.slice(edge, edges[index + 1]))).join('') + stream.end();
}

test.each(
  Object.entries({
    plain: SECRET,
    base64: base64(SECRET),
    base64url: base64(SECRET, 'base64url'),
    hex: base64(SECRET, 'hex'),
    HEX: base64(SECRET, 'hex').toUpperCase(),
    component: encodeURIComponent(SECRET),
    form: new URLSearchParams({ a: SECRET }).toString().slice(2),
    json: JSON.stringify(SECRET).slice(1, -1),
    pythonJson: 'pa55/w+rd \\"\\u00fc\\" &?>~\\\\end',
  }),
)('redacts the %s form', (_name, form) => {
  expect(knowing(SECRET).redact(`a ${form} b`)).toBe('a [REDACTED] b');
});

test('finds a secret anywhere inside base64 data', () => {
  const secrets = fc
    .string({ unit: 'grapheme', minLength: 8 })
    .filter((text) => text.trim().length >= 8)
    .map((text) => (/^[a-z]+$/i.test(text) ? `${text}7` : text));
  const encodings = fc.constantFrom('base64', 'base64url');
  fc.assert(
    fc.property(secrets, fc.string(), fc.string(), encodings, (secret, before, after, encoding) => {
      expect(knowing(secret).find(base64(before + secret + after, encoding))).not.toEqual([]);
    }),
  );
});

test('redacts each line of a long key that `base64` wrapped', () => {
  const key = `sk-${base64('a long provider key that is longer than one line of base64 output', 'hex')}`;
  const lines = base64(`${key}\n`).match(/.{1,76}/g);
  expect(lines).toHaveLength(3);
  for (const line of lines) expect(knowing(key).redact(line)).toMatch(/^\[REDACTED\].{0,4}$/);
});

test('any split of any stream gives what a plain search of the whole gives', () => {
  const word = (minLength) => fc.string({ unit: fc.constantFrom('x', 'y'), minLength, maxLength: 11 });
  const parts = fc.array(fc.oneof(word(0), fc.nat(2), fc.constant(' ')));
  fc.assert(
    fc.property(fc.tuple(word(8), word(8), word(8)), parts, fc.array(fc.nat()), (secrets, pieces, cuts) => {
      const text = pieces.map((piece) => secrets[piece] ?? piece).join('');
      let expected = '';
      let hiddenTo = 0;
      for (let index = 0; index < text.length; index++) {
        const longest = Math.max(0, ...secrets.filter((one) => text.startsWith(one, index)).map((one) => one.length));
        if (index >= hiddenTo) expected += longest ? '[REDACTED]' : text[index];
        hiddenTo = Math.max(hiddenTo, index + longest);
      }
      const redactor = knowing(secrets[0], secrets[1]).child();
      redactor.add(secrets[2]);
      expect(redactor.redact(text)).toBe(expected);
      expect(streamed(redactor, text, cuts)).toBe(expected);
      expect(streamed(redactor, text, [...Array(text.length).keys()])).toBe(expected);
    }),
    { numRuns: 300 },
  );
});

test('a stream holds back only what could start a secret', () => {
  const stream = knowing('hunter2-hunter3').stream();
  expect(stream.push('all is well\n')).toBe('all is well\n');
  expect(stream.push('key: hunter2-h')).toBe('key: ');
  expect(stream.push('ound. hun')).toBe('hunter2-hound. ');
  expect(stream.end()).toBe('hun');
});

test('redacts a PEM key whole, and line by line without its armour', () => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
  const lines = pem.trim().split('\n');
  expect(knowing(pem).redact(pem)).toBe('[REDACTED]\n');
  for (const stored of [pem, pem.replaceAll('\n', '\r\n'), JSON.stringify({ private_key: pem })]) {
    expect(lines.map(knowing(stored).redact)).toEqual([lines[0], ...Array(3).fill('[REDACTED]'), lines[4]]);
  }
});

test('a JSON log line stays JSON, even when it quotes JSON', () => {
  const line = JSON.stringify({ msg: `using ${SECRET}`, body: JSON.stringify({ key: SECRET }) });
  expect(JSON.parse(knowing(SECRET).redact(line))).toEqual({ msg: 'using [REDACTED]', body: '{"key":"[REDACTED]"}' });
});

test('ignores short values in every form', () => {
  const text = `test ${base64('1234567', 'hex')} 1234567 ${' '.repeat(12)}.`;
  expect(knowing('test', '1234567', '', ' '.repeat(12)).redact(text)).toBe(text);
});

test('redacts the keys and strings of a JSON value', () => {
  expect(knowing(SECRET).redactDeep({ [SECRET]: [1, null, { text: `${SECRET}!` }] })).toEqual({
    '[REDACTED]': [1, null, { text: '[REDACTED]!' }],
  });
});

test('a child learns from its parent, and not the other way', () => {
  const parent = createRedactor();
  const child = parent.child();
  parent.add('parent-secret');
  child.add('child-secret');
  expect(child.redact('parent-secret child-secret')).toBe('[REDACTED] [REDACTED]');
  expect(parent.redact('parent-secret child-secret')).toBe('[REDACTED] child-secret');
});
