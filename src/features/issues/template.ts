import type { History } from '../../adapters/git/index.js';
import { hasCode } from '../../contract/index.js';
import { fenced, paragraphs, withoutInvisibles } from '../../platform/markdown/index.js';

const MAX_TEMPLATE_BYTES = 32 * 1024;

/** Where the forges look, in any letter case. A folder of several templates has no default, so none is used. */
const places = ['.forgejo/', '.gitea/', '.github/', '', 'docs/']
  .flatMap((folder) =>
    ['.md', '.txt', '', '.yaml', '.yml'].map((extension) => `${folder}pull_request_template${extension}`),
  )
  .concat('.gitlab/merge_request_templates/default.md');

/** The part of a prompt that has the agent fill in the base's pull request template, if there is one. */
export async function askToFillTemplate(history: History, baseCommit: string): Promise<string | null> {
  const placeOf = (file: { path: string }) => places.indexOf(file.path.toLowerCase());
  const [file] = (await history.listFiles(baseCommit))
    .filter((each) => placeOf(each) >= 0)
    .sort((one, other) => placeOf(one) - placeOf(other));
  if (!file) return null;
  const content = await history.readFile(baseCommit, file.path, MAX_TEMPLATE_BYTES).catch((error: unknown) => {
    if (hasCode(error, 'too_large')) return Buffer.from('(Too long to repeat here: read it in the workspace.)');
    throw error;
  });
  const template = withoutInvisibles(content?.toString() ?? '').trim();
  if (!template) return null;
  return paragraphs(
    '## Pull request template',
    `Write your summary as this template (${file.path}), filled in, in Markdown. Leave out its comments and front ` +
      'matter, and tick only what you did.',
    fenced(template),
  );
}
