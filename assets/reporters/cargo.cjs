// Runs `cargo test`, and keeps a copy of what it prints. Stable Rust has no structured reporter.
const { createInterface } = require('node:readline');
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
  createInterface({ input: stderr }).on('line', (line) => line.includes('could not compile') && append(`${line}\n`));
}
