import { cell, interleave, ratioTarget, spread, timed } from '../harness/figures.mjs';
import { CLI } from '../harness/service.mjs';

export async function help(scope, { scaled }) {
  const node = (args) => () => timed(() => scope.run(process.execPath, args));
  const sides = { help: node([CLI, '--help']), node: node(['-e', '0']) };
  const samples = await interleave(sides, { rounds: scaled(30), warmUps: 2 });
  const figures = { help: spread(samples.help), node: spread(samples.node) };
  return {
    figures,
    targets: [ratioTarget('`pullwright --help`', figures.help.median, figures.node.median, 3, '`node -e 0`')],
    table: [
      ['Command', 'Time'],
      ['`pullwright --help`', cell(figures.help)],
      ['`node -e 0`', cell(figures.node)],
    ],
  };
}
