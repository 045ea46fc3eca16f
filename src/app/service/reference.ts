import { settingVariables } from '../../domain/settings/index.js';
import type { Variables } from '../../platform/config/index.js';
import { variableGroups } from './variables.js';

const INTRODUCTION = `# Configuration

<!-- Made from the declarations in the source by \`npm run docs\`. -->

Variables come from the environment, then from \`.env\` in the data directory. That is \`PROPR_DATA_DIR\`, by default
\`~/.propr\`; it holds the database, mirrors and workspaces. An empty value counts as unset, and a wrong one stops
start-up with the value that it needs. So does a name in \`.env\` that is nearly one of these, such as \`DAILY_MAX_COST\`,
with the right name. A repository's own rules are in [its workflow file](../using/workflow.md).`;

const SETTINGS = `## Settings

Settings are stored in the database and read at the start of each run, so a change needs no restart:
\`pullwright setting update agent_stall_timeout_ms 300000\`. The variable of the same name in capitals is a setting's default.`;

const cell = (text: string) => text.replaceAll('|', '\\|');

function table(heading: string, variables: Variables, spell = (name: string) => name): string {
  const rows = Object.entries(variables).map(
    ([name, { defaultText, description }]) =>
      `| \`${spell(name)}\` | ${defaultText ? `\`${cell(defaultText)}\`` : ''} | ${cell(description)} |`,
  );
  return [`| ${heading} | default | meaning |`, '| --- | --- | --- |', ...rows].join('\n');
}

/** The text of docs/operating/configuration.md. */
export function referencePage(): string {
  const groups = Object.entries(variableGroups).flatMap(([title, variables]) => [
    `## ${title}`,
    table('variable', variables),
  ]);
  return `${[INTRODUCTION, ...groups, SETTINGS, table('setting', settingVariables, (name) => name.toLowerCase())].join('\n\n')}\n`;
}
