import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { program } from 'commander';
import { Scope } from './harness/scope.mjs';
import { describeMachine, marked, sectionsOf, updatePage } from './report.mjs';

/** Each part, and the minutes after which it is given up. */
const PARTS = {
  help: 1,
  tasks: 8,
  series: 5,
  forge: 4,
  setup: 8,
  checks: 20,
  gateway: 2,
  idle: 2,
  streaming: 5,
  views: 5,
  throughput: 5,
  queue: 6,
  soak: 90,
  index: 5,
};

const options = program
  .name('npm run bench --')
  .option('--json', 'print the figures as JSON, in place of Markdown')
  .option('--only <names>', `run only these parts, separated by commas: ${Object.keys(PARTS).join(', ')}`)
  .option('--scale <factor>', 'multiply the repetitions, such as by 0.2 for a quick look', Number, 1)
  .option('--write', 'put the tables into docs/developing/performance.md')
  .parse()
  .opts();
const names = options.only?.split(',').map((name) => name.trim()) ?? Object.keys(PARTS);
const refuse = (message) => program.error(message, { exitCode: 2 });
for (const name of names) if (!Object.hasOwn(PARTS, name)) refuse(`There is no part "${name}"; --help lists them.`);
if (!(options.scale > 0 && options.scale <= 100)) refuse('--scale takes a number above 0, up to 100.');

// /tmp is often in memory, where workspaces are not reused and nothing waits for a disk.
const root = mkdtempSync(join(process.env.TMPDIR || '/var/tmp', 'pullwright-bench-'));
chmodSync(root, 0o755);
process.env.TMPDIR = root;
process.umask(0o022);
const interrupted = Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));

async function runPart(name) {
  const scope = new Scope();
  const minutes = PARTS[name] * Math.max(options.scale, 1);
  const part = (await import(`./parts/${name}.mjs`))[name];
  try {
    return await Promise.race([
      part(scope, { scaled: (count) => Math.ceil(count * options.scale) }),
      sleep(minutes * 60_000, { error: `It took over ${minutes} minutes.` }),
      interrupted.then(() => ({ error: 'It was interrupted.', isLast: true })),
    ]);
  } catch (error) {
    return { error: error.stack };
  } finally {
    await scope.close((error) => console.error(`Cleaning up after ${name}: ${error.message}`));
  }
}

const machine = describeMachine();
const results = {};
for (const name of names) {
  const startedAt = Date.now();
  const result = await runPart(name);
  results[name] = result;
  console.error(`${name}: ${result.error ?? `${Math.round((Date.now() - startedAt) / 1000)} s`}`);
  if (result.isLast) break;
}
execFileSync('rm', ['-rf', root]);

const parts = Object.entries(results);
const failed = (name) => ({ figure: `The part \`${name}\``, target: 'runs', measured: 'it failed', met: false });
const targets = parts.flatMap(([name, { error, targets = [] }]) => (error ? failed(name) : targets));
const figures = Object.fromEntries(parts.map(([name, { error, figures }]) => [name, figures ?? { error }]));
const report = { machine, scale: options.scale, targets, figures };
const sections = sectionsOf(report, results);
// The verdicts of some parts must not replace those of all.
if (options.write) updatePage(options.only ? { ...sections, targets: null } : sections);
const markdown = Object.entries(sections).map(([name, text]) => marked(name, text));
const output = options.json ? JSON.stringify(report, null, 2) : markdown.join('\n\n');
process.stdout.write(`${output}\n`, () => process.exit(parts.some(([, { error }]) => error) ? 1 : 0));
