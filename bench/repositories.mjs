import { execFileSync } from 'node:child_process';

const SYLLABLES = [...'bdfgklmnprstvz'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));
const VOCABULARY = 30_000;
const FILES_PER_FOLDER = 25;

/** Runs git with none of this machine's configuration. Exit code 1 is how `git grep` says that it found nothing. */
export function git(dir, args, input) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' };
  try {
    return execFileSync('git', ['-C', dir, ...args], {
      env,
      input,
      encoding: 'utf8',
      maxBuffer: 2 ** 30,
      stdio: 'pipe',
    });
  } catch (error) {
    if (args[0] === 'grep' && error.status === 1) return '';
    throw error;
  }
}

/** Made-up words, the same for the same seed. As in real code, a few are everywhere and most are rare (Zipf's law). */
export function wordSource(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    const rank = Math.floor(VOCABULARY ** (state / 2_147_483_647));
    const digits = [rank, rank / SYLLABLES.length, rank / SYLLABLES.length ** 2];
    return digits.map((digit) => SYLLABLES[Math.floor(digit) % SYLLABLES.length]).join('');
  };
}

/** About 3.5 KB on average. */
export function sourceFile(word, position) {
  const name = () => word() + word().replace(/^./, (letter) => letter.toUpperCase());
  const declaration = () =>
    [
      `/** ${Array.from({ length: 10 }, word).join(' ')} */`,
      `export function ${name()}(${word()}, ${word()}) {`,
      ...Array.from({ length: 5 }, () => `  const ${word()} = ${name()}(${word()}.${word()});`),
      `  return ${word()};`,
      '}\n',
    ].join('\n');
  return Array.from({ length: 2 + (position % 15) }, declaration).join('\n');
}

/** Commits `[path, text]` pairs to `main` without a working tree, which is many times quicker. */
export function commitFiles(dir, files, message) {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const parent = git(dir, ['for-each-ref', '--format=from %(objectname)', 'refs/heads/main']);
  const header = `commit refs/heads/main\ncommitter Bench <bench@example.com> 1700000000 +0000\n${data(message)}${parent}`;
  git(
    dir,
    ['fast-import', '--quiet'],
    header + files.map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`).join(''),
  );
}

/** Makes a bare repository in `dir` with one commit of that many source files, the same each time. */
export function generateRepository(dir, fileCount) {
  const word = wordSource(1);
  const files = Array.from({ length: fileCount }, (_, position) => {
    const folder = Math.floor(position / FILES_PER_FOLDER);
    return [`src/area${folder % 20}/part${folder}/${word()}-${position}.js`, sourceFile(word, position)];
  });
  git('/', ['init', '--quiet', '--bare', '--initial-branch', 'main', dir]);
  commitFiles(dir, files, 'Generate the files');
  return { paths: files.map(([path]) => path), bytes: files.reduce((sum, [, text]) => sum + text.length, 0) };
}
