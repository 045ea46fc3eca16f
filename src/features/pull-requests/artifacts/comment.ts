import { type Artifact, artifactKind } from '../../../contract/index.js';
import { type TaskUrl, taskLink } from '../../../engine/reports/index.js';
import type { Task } from '../../../engine/tasks/index.js';
import { code, fencedEnd, paragraphs } from '../../../platform/markdown/index.js';

const TEXT_LIMIT = 2000;

export interface PostedArtifact extends Pick<Artifact, 'name' | 'source'> {
  /** On the forge; null where that did not take it. */
  address: string | null;
  /** Of a text file. */
  text: string | null;
}

const makers: Record<Artifact['source'], string> = {
  base: "Before: made by the base's code",
  checks: "After: made by this change's code",
  agent: 'Made by the agent',
};

function cell(artifact: PostedArtifact | undefined): string {
  if (!artifact) return 'None';
  const { name, address } = artifact;
  if (!address) return "On the task's page";
  // The link still opens where a private image does not show inline.
  return artifactKind(name) === 'image' ? `[![${plainFileName(name)}](${address})](${address})` : `[Open](${address})`;
}

export const plainFileName = (name: string) => name.replace(/[^\w.-]/g, '-').slice(-80);

function table(artifacts: PostedArtifact[], sources: Artifact['source'][]): string[] {
  const shown = artifacts.filter(({ source, text }) => text === null && sources.includes(source));
  const row = (cells: string[]) => `| ${cells.join(' | ')} |`;
  return [...new Set(shown.map(({ name }) => name))].map((name) => {
    const cells = sources.map((source) => cell(shown.find((each) => each.name === name && each.source === source)));
    return paragraphs(
      code(name),
      [sources.map((source) => makers[source]), sources.map(() => '---'), cells].map(row).join('\n'),
    );
  });
}

/** Shows a task's artifacts, those of the checks as before and after. */
export function artifactsComment(task: Task, artifacts: PostedArtifact[], leftOut: number, taskUrl: TaskUrl): string {
  const texts = artifacts.flatMap(({ name, source, text }) =>
    text === null
      ? []
      : paragraphs(
          `<details><summary>${makers[source]}: ${plainFileName(name)}</summary>`,
          fencedEnd(text, TEXT_LIMIT),
          '</details>',
        ),
  );
  return paragraphs(
    '## Screenshots and files',
    ...table(artifacts, ['base', 'checks']),
    ...table(artifacts, ['agent']),
    ...texts,
    leftOut > 0 && `${leftOut} more ${leftOut === 1 ? 'is' : 'are'} on the task's page.`,
    '---',
    `None of these counts toward the verdict.${task.commit ? ` Commit: ${task.commit}` : ''} · Task: ${taskLink(task, taskUrl)}`,
  );
}
