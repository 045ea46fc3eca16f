import { z } from 'zod';
import { hasCode, IMPORT_LIMITS, PullwrightError } from '../../contract/index.js';
import type { JobType } from '../../engine/pipeline/index.js';
import { paragraphs } from '../../platform/markdown/index.js';
import { readJson } from './formats/json.js';
import { harmless } from './harmless.js';
import { checkedList } from './list.js';
import { saveList, setDraftingTask } from './store.js';
import type { List } from './types.js';

const inputSchema = z.object({ importId: z.string(), request: z.string() });

/** Drafts issues from prose. The agent only answers: the service creates them, once a person has approved. */
export function importJob(): JobType {
  return {
    name: 'processTaskImport',
    replaceable: true,
    withdrawal: async () => null,
    async assign({ task, mirror, repository }) {
      const baseBranch = task.baseBranch ?? (await mirror.defaultBranch());
      const { importId, request } = inputSchema.parse(task.input);
      return {
        baseBranch,
        target: { kind: 'read_only', branch: baseBranch },
        request: async () => prompt(repository.name, request),
        answerProblem,
        commitMessage: ({ title }) => title,
        async deliver({ summary }) {
          if (answerProblem(summary ?? '')) {
            throw new PullwrightError(
              'invalid_input',
              'The agent was stopped before it had drafted the issues; try again.',
            );
          }
          const list = await harmless(readAnswer(summary ?? ''));
          return { settle: (trx) => saveList(trx, importId, list) };
        },
      };
    },
    // A retry or a replacement takes its predecessor's place.
    async announce(trx, task) {
      if (task.state === 'queued') await setDraftingTask(trx, inputSchema.parse(task.input).importId, task.id);
    },
  };
}

function prompt(repository: string, text: string): string {
  return paragraphs(
    `Turn the notes below into issues for ${repository}. Do not implement them, and do not create them yourself.`,
    'Make one issue for each piece of work that can be done and reviewed alone, and none for work that the notes do not ask for. Read the code, so that each body can say what is wanted, which files it concerns and how to tell that it is done. Add suggested code where it helps.',
    `End your answer with the issues as JSON, at most ${IMPORT_LIMITS.items} of them, with bodies in Markdown:`,
    '```json\n[{"title": "…", "body": "…"}]\n```',
    '## The notes',
    text,
  );
}

function answerProblem(answer: string): string | null {
  try {
    readAnswer(answer);
    return null;
  } catch (error) {
    if (hasCode(error, 'invalid_input', 'too_large')) return error.message;
    throw error;
  }
}

/** A fence inside a body is within a JSON string, and so never at the start of a line. */
function readAnswer(answer: string): List {
  const json = [...answer.matchAll(/^`{3,}json\s*$(.*?)^`{3,}\s*$/gims)].at(-1)?.[1] ?? answer;
  return checkedList(readJson(json));
}
