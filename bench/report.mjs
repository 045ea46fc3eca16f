import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { markdownTable } from './harness/figures.mjs';
import { PROJECT } from './harness/scope.mjs';

const PAGE = join(PROJECT, 'docs/developing/performance.md');

export function describeMachine() {
  const printed = (program, ...args) => execFileSync(program, args, { encoding: 'utf8' }).trim();
  return [
    `${availableParallelism()} cores (${cpus()[0].model})`,
    `${Math.round(totalmem() / 2 ** 30)} GB`,
    printed('df', '--output=fstype', tmpdir()).split('\n').at(-1),
    `Linux ${release().split('-')[0]}`,
    `Node ${process.versions.node}`,
    printed('git', '--version').replace(' version', ''),
    process.getuid() === 0 ? 'as root' : 'as an ordinary user',
    `load ${loadavg()[0].toFixed(1)} at the start`,
  ].join(', ');
}

/** Markdown, by the name of its place on the page. */
export function sectionsOf({ machine, scale, targets }, results) {
  const verdicts = targets.map(({ figure, target, measured, met }) => [
    figure,
    target,
    measured,
    met ? 'met' : '**missed**',
  ]);
  const shortened = scale === 1 ? '' : ` Repetitions were scaled by ${scale}.`;
  const table = markdownTable([['Figure', 'Target', 'Measured', 'Verdict'], ...verdicts]);
  const sections = { targets: `Measured on ${machine}.${shortened}${verdicts.length > 0 ? `\n\n${table}` : ''}` };
  for (const [name, { table, secondTable }] of Object.entries(results)) {
    if (table) sections[name] = [table, secondTable].filter(Boolean).map(markdownTable).join('\n\n');
  }
  return sections;
}

export const marked = (name, text) => `<!-- ${name} -->\n${text}\n<!-- end -->`;

export function updatePage(sections) {
  const replace = (old, name) => (sections[name] ? marked(name, sections[name]) : old);
  writeFileSync(PAGE, readFileSync(PAGE, 'utf8').replace(/<!-- (\w+) -->\n.*?<!-- end -->/gs, replace));
}
