import { z } from 'zod';
import { IMPORT_LIMITS } from '../../contract/index.js';
import { defineJob, type JobType, question, unusableAnswer } from '../../engine/pipeline/index.js';
import { paragraphs } from '../../platform/markdown/index.js';
import { readJson } from './formats/json.js';
import { harmless } from './harmless.js';
import { checkedList } from './list.js';
import { saveList } from './store.js';
import type { List } from './types.js';

const inputSchema = z.object({ importId: z.string(), request: z.string() });

/** Drafts issues from prose. The agent only answers: the service creates them, once a person has approved. */
export function importJob(): JobType {
  return defineJob({
    name: 'processTaskImport',
    input: inputSchema,
    recovery: 'replace',
    assign: async ({ repository }, { importId, request }) =>
      question({
        request: async () => prompt(repository.name, request),
        read: readAnswer,
        async deliver(drafted) {
          if (!drafted) throw unusableAnswer('The agent was stopped before it had drafted the issues; try again.');
          const list = harmless(drafted);
          return { settle: (trx) => saveList(trx, importId, list) };
        },
      }),
  });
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

/** A fence inside a body is within a JSON string, and so never at the start of a line. */
function readAnswer(answer: string): List {
  const json = [...answer.matchAll(/^`{3,}json\s*$(.*?)^`{3,}\s*$/gims)].at(-1)?.[1] ?? answer;
  return checkedList(readJson(json));
}
