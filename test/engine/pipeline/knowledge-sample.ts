const skill = (name: string) => `---\nname: ${name}\ndescription: mark-${name}-skill.\n---\nThe body of a skill.\n`;

/** Every kind of file that instructs an agent. Each `mark-` is to reach the model once. */
export const KNOWLEDGE = {
  'AGENTS.md': 'mark-agents.\n',
  'CLAUDE.md': '@AGENTS.md\n\nmark-claude. See @docs/style.md.\n',
  'docs/style.md': 'mark-import.\n',
  '.claude/CLAUDE.md': 'mark-dot-claude.\n',
  '.claude/rules/always.md': 'mark-rule.\n',
  '.claude/rules/api/routes.md': '---\npaths: ["src/api/**"]\n---\nmark-scoped-rule.\n',
  'packages/a/AGENTS.md': 'mark-nested-agents.\n',
  'packages/a/deep/CLAUDE.md': 'mark-nested-claude.\n',
  '.github/copilot-instructions.md': 'mark-copilot.\n',
  '.github/instructions/ts.instructions.md': '---\napplyTo: "**/*.ts"\n---\nmark-copilot-scoped.\n',
  '.cursorrules': 'mark-cursorrules.\n',
  '.cursor/rules/ui.mdc': '---\nglobs: *.tsx\nalwaysApply: false\n---\nmark-cursor-rule.\n',
  '.claude/skills/release/SKILL.md': skill('release'),
  '.agents/skills/migrate/SKILL.md': skill('migrate'),
  '.codex/skills/profile/SKILL.md': skill('profile'),
  '.github/skills/triage/SKILL.md': skill('triage'),
  '.opencode/skills/bisect/SKILL.md': skill('bisect'),
  'packages/a/.claude/skills/bundle/SKILL.md': skill('bundle'),
  'CONTRIBUTING.md': 'Be kind.\n',
  '.propr/workflow.yml': 'instructions: AGENTS.md\nvalidation: []\n',
};

export const marksIn = (text: string) => [...(text.match(/mark-[a-z-]+(?=\.)/g) ?? [])].sort();
export const MARKS = marksIn(Object.values(KNOWLEDGE).join(''));
