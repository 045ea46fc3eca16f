import type { LoadedSkill } from './bundles.js';
import { MANIFEST } from './files.js';
import { SKILLS_DIR } from './staging.js';

const INTRODUCTION =
  'Read the file of each skill that fits the task. Skills are read-only, and what one requires may be missing: nothing was installed or granted for it.';

/** To be added to the end of the prompt. */
export function skillsPrompt(skills: LoadedSkill[]): string {
  if (skills.length === 0) return '';
  const lines = skills.flatMap(({ name, description, requirements, folder }) => [
    `- ${name} (${SKILLS_DIR}/${folder}/${MANIFEST}): ${description}`,
    ...requirements.map((requirement) => `  - Requires: ${requirement}`),
  ]);
  return `\n## Skills\n\n${INTRODUCTION}\n\n${lines.join('\n')}\n`;
}
