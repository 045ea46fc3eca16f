import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { type Files, git, makeRepository } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { KNOWLEDGE, MARKS, marksIn } from './knowledge-sample.js';

async function promptFor(files: Files, links: Record<string, string> = {}): Promise<string> {
  const repo = makeRepository(files);
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(repo, path)), { recursive: true });
    symlinkSync(target, join(repo, path));
  }
  git(repo, 'add', '-A');
  git(repo, 'commit', '--allow-empty', '-m', 'Link');
  const task = await (await testInstance()).run(repo, { command: 'cat > prompt' });
  return git(repo, 'show', `${task.branch}:prompt`);
}

test('every kind of instruction file is in the prompt once, also when saved with CRLF and a BOM', async () => {
  const saved = Object.entries(KNOWLEDGE).map(([path, text]) => [path, `\ufeff${text.replaceAll('\n', '\r\n')}`]);
  const prompt = await promptFor(KNOWLEDGE);

  expect(marksIn(prompt)).toEqual(MARKS);
  expect(prompt).toContain('### packages/a/deep/CLAUDE.md (for packages/a/deep/)');
  expect(prompt).toContain('- .claude/skills/release/SKILL.md: mark-release-skill.');
  expect(prompt).toContain('CONTRIBUTING.md says');
  expect(prompt).not.toContain('The body of a skill');
  const instructionsOf = (text: string) =>
    text.split("## The repository's instructions")[1]?.split('## Constraints')[0];
  expect(instructionsOf(await promptFor(Object.fromEntries(saved)))).toBe(instructionsOf(prompt));
});

test('links, copies and circles add nothing, and what is too long is named', async () => {
  const prompt = await promptFor(
    {
      'AGENTS.md': 'mark-root. @docs/a.md, `@docs/code.md`, @../outside.md and @docs/logo.png',
      'GEMINI.md': 'mark-root. @docs/a.md, `@docs/code.md`, @../outside.md and @docs/logo.png\n',
      'docs/a.md': 'mark-circle. @../AGENTS.md',
      'docs/code.md': 'mark-in-code.',
      'docs/logo.png': 'mark-binary.\0',
      'docs/rules/one.md': 'mark-linked-rule.',
      'a/AGENTS.md': 'mark-package.',
      'b/AGENTS.md': 'mark-package.',
      'long/AGENTS.md': `mark-long. ${'word '.repeat(6000)}`,
      'vendor/lib/AGENTS.md': 'mark-vendored.',
      '.agents/skills/ship/SKILL.md': '---\ndescription: Use when: mark-skill.\n---\n',
    },
    { 'CLAUDE.md': 'AGENTS.md', '.claude/skills': '../.agents/skills', '.claude/rules': '../docs/rules' },
  );

  expect(marksIn(prompt)).toEqual(['mark-circle', 'mark-linked-rule', 'mark-package', 'mark-root', 'mark-skill']);
  expect(prompt).toContain('### b/AGENTS.md (for b/)\n\nThe same as a/AGENTS.md.');
  expect(prompt).toContain('- long/AGENTS.md (for long/)');
});
