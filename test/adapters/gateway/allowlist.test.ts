import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPublicAddress } from '../../../src/adapters/gateway/address.js';
import { allowlistEntryProblem, compileAllowlist } from '../../../src/adapters/gateway/index.js';
import { canonicalHost } from '../../../src/platform/http/index.js';

const label = fc.stringMatching(/^[a-w][a-z0-9]{0,6}$/);
const domain = fc.array(label, { minLength: 2, maxLength: 4 }).map((labels) => labels.join('.'));
const port = fc.oneof(fc.constantFrom(80, 443), fc.integer({ min: 1, max: 65_535 }));

test.each([
  'example.com',
  ' Example.COM. ',
  '*.example.org:8443',
  'bücher.example',
  'db',
  '10.0.0.5:5432',
  '::1',
  '[fd00::1]:80',
])('%j is an entry', (entry) => expect(allowlistEntryProblem(entry)).toBeNull());

test.each([
  ['*', 'whole first label'],
  ['api*.example.com', 'whole first label'],
  ['*.com', 'below the top level'],
  ['*.10.0.0.1', 'below the top level'],
  ['https://example.com', 'without a scheme'],
  ['10.0.0.0/8', 'without a scheme, path or range'],
  ...[
    '',
    'a b',
    'a..b',
    '.example.com',
    'me@example.com',
    'a.com:0',
    'a.com:65536',
    'a.com:',
    '[::1',
    'fe80::1%lo',
  ].map((entry) => [entry, 'a host name or an IP address']),
])('%j is refused with its remedy', (entry, remedy) => expect(allowlistEntryProblem(entry)).toContain(remedy));

test('any text is judged without an error', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a1.:[]*%f-ü') }), (entry) => {
      expect(() => allowlistEntryProblem(entry)).not.toThrow();
    }),
  );
});

test('an exact entry matches its host alone, on its port or the two web ports', () => {
  fc.assert(
    fc.property(domain, label, port, port, (host, other, listed, asked) => {
      const web = compileAllowlist([host.toUpperCase()]);
      expect(web({ host, port: asked })).toBe(asked === 80 || asked === 443);
      expect(compileAllowlist([`${host}:${listed}`])({ host, port: asked })).toBe(asked === listed);
      for (const near of [`${other}.${host}`, other + host, `${host}.${other}`]) {
        expect(web({ host: near, port: 443 })).toBe(false);
      }
    }),
  );
});

test('a wildcard matches any depth below its zone, and nothing else', () => {
  fc.assert(
    fc.property(domain, label, domain, (zone, one, many) => {
      const allows = (host) => compileAllowlist([`*.${zone}`])({ host, port: 443 });
      expect([`${one}.${zone}`, `${many}.${zone}`].map(allows)).toEqual([true, true]);
      expect([zone, one + zone, `${one}.${zone}.zzz`].map(allows)).toEqual([false, false, false]);
    }),
  );
});

const numberOf = (address) => address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
const dotted = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');
const within = (ranges) =>
  fc.tuple(fc.constantFrom(...ranges), fc.nat()).map(([range, offset]) => {
    const [base, bits] = range.split('/');
    return dotted(numberOf(base) + (offset % 2 ** (32 - bits)));
  });
const groupsOf = (address) => `${(numberOf(address) >>> 16).toString(16)}:${(numberOf(address) & 0xffff).toString(16)}`;
const carriers = (address) => [
  address,
  `::ffff:${address}`,
  `::FFFF:${groupsOf(address)}`,
  `64:ff9b::${groupsOf(address)}`,
];

test('an internal IPv4 address is internal in every IPv6 form', () => {
  const ranges = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24
    192.168.0.0/16 198.18.0.0/15 224.0.0.0/4 240.0.0.0/4 168.63.129.16/32`.split(/\s+/);
  fc.assert(
    fc.property(within(ranges), (address) => {
      const groups = groupsOf(address);
      const forms = [...carriers(address), `::${groups}`, `2002:${groups}::1`, `::ffff:0:${groups}`, `2001::${groups}`];
      expect(forms.filter(isPublicAddress)).toEqual([]);
    }),
    { numRuns: 300 },
  );
});

test('a public IPv4 address is public when mapped or translated', () => {
  fc.assert(
    fc.property(within(['8.0.0.0/8', '11.0.0.0/8', '100.128.0.0/9', '172.32.0.0/11', '140.82.0.0/16']), (address) => {
      expect(carriers(address).every(isPublicAddress)).toBe(true);
    }),
  );
});

test('only global IPv6 addresses are public', () => {
  const prefixes = {
    '2606:4700': true,
    '2a00:1450': true,
    'fd00:ec2': false,
    'fc00:0': false,
    'fe80:0': false,
    'fec0:0': false,
    'ff02:0': false,
    '2001:db8': false,
    '0:0': false,
  };
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(prefixes)), fc.nat(0xffff), (prefix, last) => {
      expect(isPublicAddress(`${prefix}::${last.toString(16)}`)).toBe(prefixes[prefix]);
    }),
  );
});

test('every spelling of an address has one canonical form', () => {
  fc.assert(
    fc.property(fc.ipV4(), (address) => {
      const number = numberOf(address);
      const spellings = [`${address}.`, String(number), `0x${number.toString(16)}`, `[::ffff:${groupsOf(address)}]`];
      expect(new Set(spellings.map(canonicalHost))).toEqual(new Set([address]));
    }),
  );
});
