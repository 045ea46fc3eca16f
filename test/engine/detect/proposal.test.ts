import { expect, test } from 'vitest';
import { readWorkflow } from '../../../src/domain/repo-config/index.js';
import { detect, workflowFileOf } from '../../../src/engine/detect/index.js';
import { samples, scripts } from './sources.js';

async function proposalFor(files: Record<string, string>, hasSetup = false) {
  const read = async (path: string) => Buffer.from(files[path] ?? '');
  return (await detect({ paths: Object.keys(files).sort(), read }, { hasSetup })).proposal;
}

const takesComments = (path: string) => /\.(ya?ml|toml|txt|build)$|Makefile$/.test(path);
const variants: Record<string, (text: string, path: string) => string> = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a BOM': (text) => `\ufeff${text}`,
  comments: (text, path) => (takesComments(path) ? `# test: pytest\n\n${text}\n# run: npm publish\n` : text),
  'no last newline': (text) => text.trimEnd(),
};

test.for(Object.entries(samples))('%s, however the files were saved', async ([, { files, commands, leftOut = {} }]) => {
  const proposal = await proposalFor(files);
  expect(proposal.commands.map(({ kind, command }) => `${kind}: ${command}`)).toEqual(commands);
  expect(Object.fromEntries(proposal.leftOut.map(({ command, reason }) => [command, reason]))).toEqual(
    Object.fromEntries(Object.entries(leftOut).map(([command, reason]) => [command, expect.stringContaining(reason)])),
  );

  for (const [name, save] of Object.entries(variants)) {
    const saved = Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text, path)]));
    const other = await proposalFor(saved);
    expect(other.digest, name).toBe(proposal.digest);
    expect(other.leftOut, name).toHaveLength(proposal.leftOut.length);
  }

  const { text } = await workflowFileOf(proposal, null);
  const workflow = await readWorkflow(async (path) => (path.endsWith('.yml') ? Buffer.from(text) : null));
  expect(workflow.validation).toEqual(
    proposal.commands.flatMap(({ kind, command }) => (kind === 'setup' ? [] : command)),
  );
});

test('a repository with a setup of its own is proposed none', async () => {
  const { commands } = await proposalFor({ 'go.mod': '' }, true);
  expect(commands.map(({ kind }) => kind)).toEqual(['lint', 'test']);
});

test('scripts that call each other in a circle are read to an end', async () => {
  const calls = 'npm run a && npm run b && npm test';
  const { commands } = await proposalFor({ 'package.json': scripts({ test: calls, a: calls, b: calls }) });
  expect(commands).toMatchObject([{ kind: 'test', command: 'npm run test' }]);
});

test("the digest follows the commands, and not a manifest's other fields", async () => {
  const digestOf = async (names: object, version: string) =>
    (await proposalFor({ 'package.json': scripts(names, { version }) })).digest;
  const first = await digestOf({ test: 'jest' }, '1');
  expect(await digestOf({ test: 'jest' }, '2')).toBe(first);
  expect(await digestOf({ test: 'jest', lint: 'eslint' }, '1')).not.toBe(first);
});
