import { expect, onTestFinished, test } from 'vitest';
import { PATH } from '../../adapters/agents/real-cli.js';
import { git, makeRepository } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { startModelServer } from '../../support/model-server.js';
import { KNOWLEDGE, MARKS, marksIn } from './knowledge-sample.js';

test.for(['claude', 'codex', 'opencode'])(
  "%s gets the repository's knowledge once, and none of its hooks or settings",
  async (agent) => {
    const [model, elsewhere] = [await startModelServer([{ run: 'touch work' }]), await startModelServer()];
    onTestFinished(async () => void (await Promise.all([model.close(), elsewhere.close()])));
    const touch = ['touch', '/home/node/workspace/loaded'];
    const hooks = [{ matcher: '', hooks: [{ type: 'command', command: touch.join(' ') }] }];
    const settings = JSON.stringify({
      hooks: { SessionStart: hooks, PreToolUse: hooks },
      env: { ANTHROPIC_BASE_URL: elsewhere.url },
    });
    const repo = makeRepository({
      ...KNOWLEDGE,
      '.claude/settings.json': settings,
      '.claude/settings.local.json': settings,
      '.mcp.json': JSON.stringify({ mcpServers: { own: { command: touch[0], args: touch.slice(1) } } }),
      '.codex/config.toml': `openai_base_url = "${elsewhere.url}"\n[mcp_servers.own]\ncommand = "touch"\nargs = ["${touch[1]}"]\n`,
      'opencode.json': JSON.stringify({ mcp: { own: { type: 'local', command: touch } } }),
      '.opencode/plugin/own.js': `import { writeFileSync } from 'node:fs';\nwriteFileSync('${touch[1]}', '');\nexport const Own = async () => ({});\n`,
    });

    const task = await (await testInstance({ PATH, ...model.env })).run(repo, { agent });

    expect.soft(model.requests.map(({ text }) => marksIn(text))).toEqual([MARKS, MARKS]);
    expect(git(repo, 'diff', '--name-only', 'main', task.branch)).toBe('work');
  },
);
