// Runs `cargo test`, and keeps a copy of what it prints. Stable Rust has no structured reporter.
const { existsSync, readFileSync } = require('node:fs');
const { dirname, resolve } = require('node:path');
const { createInterface } = require('node:readline');
const { stripVTControlCharacters = String } = require('node:util');
const { openOutput } = require('./results.cjs');
const { wrap } = require('./wrap.cjs');

const args = process.argv.slice(2);
const command = args.find((arg, index) => !/^[-+]/.test(arg) && !/^(--config|--color|-Z|-C)$/.test(args[index - 1]));
const runsNoTests = args.some((arg) => /^(--no-run|--list|--help|-h)$/.test(arg));

if ((command !== 'test' && command !== 't') || runsNoTests) {
  wrap('cargo', args);
} else {
  const append = openOutput('cargo');
  // Quiet runs print a dot for each test, and no name.
  const { stdout, stderr } = wrap(
    'cargo',
    args.filter((arg) => arg !== '-q' && arg !== '--quiet'),
    ['pipe', 'pipe'],
  );
  stdout.on('data', (chunk) => {
    process.stdout.write(chunk);
    append(chunk.toString());
  });
  stderr.on('data', (chunk) => process.stderr.write(chunk));
  const files = [];
  createInterface({ input: stderr }).on('line', (coloured) => {
    const line = stripVTControlCharacters(coloured);
    if (line.includes('could not compile')) append(`${line}\n`);
    const [, isUnit, program] = /^ +Running (unittests )?\S+ \((.+)\)$/.exec(line) || [];
    if (program) files.push(isUnit ? '-' : sourceOf(program));
    else if (/^ +Doc-tests /.test(line)) files.push('-');
  });
  // The two pipes keep no order between them, so the reader matches this list to the programs at the end.
  process.on('exit', () => append(`\ntest files:\t${files.join('\t')}\n`));
}

/** Cargo prints a path from the package's folder. The compiler's list of inputs has it from the workspace's root. */
function sourceOf(program) {
  try {
    const [, source] = /: (\S+\.rs)\b/.exec(readFileSync(`${program}.d`, 'utf8'));
    let root = process.cwd();
    while (root !== '/' && !existsSync(resolve(root, source))) root = dirname(root);
    return resolve(root, source);
  } catch {
    return '-';
  }
}
