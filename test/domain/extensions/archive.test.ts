import { execFileSync, execSync } from 'node:child_process';
import { chmodSync, linkSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import tar from 'tar-stream';
import { expect, test } from 'vitest';
import { PullwrightError } from '../../../src/contract/index.js';
import { readArchive } from '../../../src/domain/extensions/skills/archive.js';
import { contentDigest } from '../../../src/domain/extensions/skills/files.js';
import { readManifest } from '../../../src/domain/extensions/skills/manifest.js';
import { pack, SKILL_MD } from './bench.js';

const FILES = { 'SKILL.md': SKILL_MD, 'scripts/run.sh': 'echo hi\n', 'naïve name.txt': '' };
const MIB = 2 ** 20;

function craft(...entries: { name: string; content?: string | Buffer; [field: string]: unknown }[]) {
  const archive = tar.pack();
  for (const { content = '', ...header } of [{ name: 'SKILL.md', content: SKILL_MD }, ...entries])
    archive.entry(header, content);
  archive.finalize();
  return buffer(archive);
}

test('plain tar, with or without ./ or a wrapping folder, gives the same skill', async () => {
  const executable = (dir: string) => chmodSync(join(dir, 'scripts/run.sh'), 0o4755);
  const digests = new Set();
  for (const args of [
    ['-czf', '-', '.'],
    ['-cf', '-', ...Object.keys(FILES)],
    ['-czf', '-', '-C', '..', 'review'],
    ['--format=ustar', '-czf', '-', '-C', '..', './review'],
  ]) {
    const files = await readArchive(pack(FILES, args, executable));
    expect(Object.fromEntries(files.map(({ path, content }) => [path, String(content)]))).toEqual(FILES);
    expect(files.filter((file) => file.executable)).toMatchObject([{ path: 'scripts/run.sh' }]);
    digests.add(contentDigest(files));
  }
  expect(digests.size).toBe(1);
  expect(digests).not.toContain(contentDigest(await readArchive(pack(FILES))));
});

test('the command in a refusal makes an archive that imports', async () => {
  const long = { ...FILES, [`${'folder'.repeat(12)}/${'name'.repeat(12)}`]: 'x' };
  const history = { ...FILES, ...Object.fromEntries(Array.from({ length: 260 }, (_, index) => [`.git/${index}`, ''])) };
  for (const [files, format, prepare, problem] of [
    [FILES, 'pax', () => {}, 'extension headers'],
    [long, 'gnu', () => {}, 'extension headers'],
    [history, 'gnu', () => {}, 'more than 256 entries'],
    [FILES, 'gnu', (dir) => symlinkSync('SKILL.md', join(dir, 'README.md')), 'the link'],
    [FILES, 'gnu', (dir) => linkSync(join(dir, 'SKILL.md'), join(dir, 'README.md')), 'the link'],
  ]) {
    let folder = '';
    const archive = pack(files, [`--format=${format}`, '-czf', '-', '.'], (dir) => {
      folder = dir;
      prepare(dir);
    });
    const { message } = await readArchive(archive).catch((error) => error);
    expect(message).toContain(problem);
    execSync(/`(.*)`/.exec(message)[1].replace('FOLDER', 'review'), { cwd: join(folder, '..') });
    expect(readManifest(await readArchive(readFileSync(join(folder, '../skill.tar.gz')))).name).toBe('Review');
  }
});

test('refuses what could escape, collide or explode, and takes what is just within the limits', async () => {
  const many = (count: number) => Array.from({ length: count }, (_, index) => ({ name: `f${index}` }));
  const filling = (extra: number) => ({ name: 'big', content: Buffer.alloc(4 * MIB - SKILL_MD.length + extra) });
  const good = await craft({ name: 'a', content: 'x'.repeat(600) });
  for (const [archive, problem] of [
    ...['../x', 'a/../../x', '/tmp/x', 'C:/x', 'a\\..\\x', 'a\nb'].map((name) => [craft({ name }), 'has the path']),
    ...['character-device', 'block-device', 'fifo'].map((type) => [
      craft({ name: 'x', type }),
      'neither a file nor a folder',
    ]),
    [craft({ name: './SKILL.md' }), 'twice'],
    [craft({ name: 'SKILL.md/x' }), 'twice'],
    [craft({ name: 'skill.MD' }), 'take for one'],
    [craft({ name: 'Docs/a' }, { name: 'docs/b' }), 'take for one'],
    [pack({ 'SKILL.md': SKILL_MD, '\u00e9': '', 'e\u0301': '' }), 'take for one'],
    [craft({ name: 'x', pax: { path: '../x' } }), 'extension headers'],
    [pack(FILES, ['--format=pax', '--pax-option=comment=global', '-cf', '-', '.']), 'extension headers'],
    [Buffer.concat([good, await craft({ name: 'hidden' })]), 'extension headers'],
    [craft(...many(256)), 'more than 256 entries'],
    [craft(filling(1)).then(gzipSync), 'more than 4 MiB'],
    [Buffer.concat(Array(200).fill(gzipSync(Buffer.alloc(5 * MIB)))), 'more than 4 MiB'],
    [Buffer.alloc(5 * MIB + 1), 'more than 5 MiB'],
    ...[
      good.subarray(0, 1800),
      good.subarray(0, 1024),
      gzipSync(good).subarray(0, 60),
      Buffer.from(SKILL_MD),
      Buffer.alloc(0),
    ].map((cut) => [cut, 'not a whole tar']),
    [pack({ 'a/b/SKILL.md': SKILL_MD }), 'has no SKILL.md'],
    [pack({ 'skill.md': SKILL_MD }), 'has no SKILL.md'],
    [pack(FILES, undefined, (dir) => execFileSync('mkfifo', [join(dir, 'pipe')])), 'neither a file nor a folder'],
  ]) {
    await expect(readArchive(await archive), problem).rejects.toThrow(problem);
  }
  expect(await readArchive(gzipSync(await craft(...many(254), filling(0))))).toHaveLength(256);
});

test('SKILL.md needs a name and a description, however it was saved', () => {
  const read = (text: string | Buffer) =>
    readManifest([{ path: 'SKILL.md', executable: false, content: Buffer.from(text) }]);
  for (const text of [
    SKILL_MD,
    `\ufeff${SKILL_MD}`,
    SKILL_MD.replaceAll('\n', '\r\n'),
    `\n${SKILL_MD.replaceAll('---', '--- ')}`,
    SKILL_MD.replace('How we review', '>\n  How we\n  review\nlicense: MIT'),
  ]) {
    expect(read(text)).toEqual({ name: 'Review', description: 'How we review', requirements: ['the wiki server'] });
  }
  expect(read('---\nname: a\ndescription: b\n---').requirements).toEqual([]);
  for (const [text, problem] of [
    ['# Review', 'no frontmatter'],
    [Buffer.from(`\ufeff${SKILL_MD}`, 'utf16le'), 'UTF-8'],
    ['---\nname: a\n---\n', 'no valid description'],
    ['---\n---\n', 'no valid name'],
    ['---\nname: a\ndescription: Use when: asked\n---\n', /not YAML .*line 3/],
    ['---\nname: a\ndescription: b\nrequirements: {url: x}\n---\n', 'no valid requirements'],
  ]) {
    expect(() => read(text)).toThrow(problem);
  }
});

const names = (...choices: string[]) =>
  fc.array(fc.constantFrom(...choices), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));

test('any set of plain files comes back as it was, in any order and wrapping', async () => {
  const file = fc.record({
    path: names('a', 'b c', '..d').map((path) => `${path}.txt`),
    content: fc.uint8Array({ maxLength: 1100, size: 'max' }),
    executable: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(
      fc.uniqueArray(file, { selector: ({ path }) => path }),
      fc.constantFrom('', './', 'skill/', './skill/'),
      fc.boolean(),
      async (others, prefix, zipped) => {
        const files = [...others, { path: 'SKILL.md', content: SKILL_MD, executable: false }].map((one) => ({
          ...one,
          content: Buffer.from(one.content),
        }));
        const archive = tar.pack();
        for (const { path, content, executable } of files.toReversed())
          archive.entry({ name: prefix + path, mode: executable ? 0o755 : 0o644 }, content);
        archive.finalize();
        const bytes = await buffer(archive);
        expect(contentDigest(await readArchive(zipped ? gzipSync(bytes) : bytes))).toBe(contentDigest(files));
      },
    ),
    { numRuns: 60 },
  );
});

test('any archive, however damaged, is refused clearly or gives distinct paths inside its folder', async () => {
  const entry = fc.record({
    name: names('a', 'A', 'b', 'c', 'd', '..', '.', '').filter(Boolean),
    type: fc.constantFrom('file', 'file', 'file', 'directory', 'fifo'),
  });
  const damage = fc.array(
    fc.tuple(
      fc.nat(3),
      fc.constantFrom(0, 1, 124, 133, 134, 156, 257, 345),
      fc.constantFrom(0, 45, 46, 47, 49, 53, 55, 76, 103, 120, 128, 255),
    ),
    { maxLength: 2 },
  );
  let accepted = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(entry, { maxLength: 3 }), damage, async (entries, changes) => {
      const archive = await craft(...entries);
      for (const [block, offset, byte] of changes) {
        // With a right checksum, so that the damage gets past the first check.
        const header = archive.subarray(block * 512, (block + 1) * 512);
        header[offset] = byte;
        header.fill(32, 148, 156).write(
          `${header
            .reduce((sum, value) => sum + value, 0)
            .toString(8)
            .padStart(6, '0')}\0`,
          148,
        );
      }
      const outcome = await readArchive(archive).catch((error) => error);
      if (outcome instanceof PullwrightError) return void expect(outcome.message).toContain('tar --format=ustar');
      accepted++;
      const paths = outcome.map(({ path }) => path.toLowerCase());
      expect(new Set(paths).size).toBe(paths.length);
      for (const path of paths) {
        expect(join('/skill', path)).toBe(`/skill/${path}`);
        expect(paths.filter((other) => other.startsWith(`${path}/`))).toEqual([]);
      }
    }),
    { numRuns: 400 },
  );
  expect(accepted).toBeGreaterThan(20);
});
