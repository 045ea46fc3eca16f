import { parse } from 'yaml';
import { z } from 'zod';
import { messageOf, PullwrightError } from '../../../contract/index.js';
import { MANIFEST, type SkillFile } from './files.js';

const MAX_FRONTMATTER = 16 * 1024;
const FRONTMATTER = /^\s*---[ \t]*(\n(?:[^\n]*\n)*?)---[ \t]*(?:\n|$)/;

const text = (longest: number) =>
  z
    .string('give it as text')
    .trim()
    .min(1, 'give it as text')
    .max(longest, `keep it to ${longest} characters`)
    .transform((value) => value.replace(/[\s\p{Cc}]+/gu, ' '));

/** Other fields belong to the agents. */
const manifestSchema = z.object({
  name: text(100),
  description: text(2048),
  requirements: z
    .array(text(500), 'give a list of texts')
    .max(32)
    .nullish()
    .transform((requirements) => requirements ?? []),
});

const refusal = (problem: string) => new PullwrightError('invalid_input', `${MANIFEST} ${problem}.`);

export function readManifest(files: SkillFile[]): z.infer<typeof manifestSchema> {
  const start = files.find(({ path }) => path === MANIFEST)?.content.subarray(0, MAX_FRONTMATTER);
  const [, frontmatter] = FRONTMATTER.exec(new TextDecoder().decode(start).replace(/\r\n?/g, '\n')) ?? [];
  if (frontmatter === undefined) {
    throw refusal(
      'has no frontmatter; save it as UTF-8, starting with name and description between two lines of --- (16 KiB at most)',
    );
  }
  const { data, error } = manifestSchema.safeParse(parseYaml(frontmatter) ?? {});
  if (data) return data;
  const [issue] = error.issues;
  throw refusal(
    `has no valid ${issue?.path.join('.') || 'name and description'} in its frontmatter; ${issue?.message}`,
  );
}

function parseYaml(frontmatter: string): unknown {
  try {
    return parse(frontmatter, { schema: 'core', logLevel: 'error' });
  } catch (error) {
    const problem = messageOf(error).split('\n')[0]?.replace(/:$/, '');
    throw refusal(`has frontmatter that is not YAML (${problem}); correct it, and quote a value that has a colon`);
  }
}
