import { ARTIFACT_LIMITS, type RankedFile, SANDBOX_WORKSPACE, STATUS_REQUEST } from '../../contract/index.js';
import type { AgentProfile } from '../../domain/agent-accounts/index.js';
import { notesText } from '../../domain/notes/index.js';
import { paragraphs } from '../../platform/markdown/index.js';
import { type AgentRun, ATTACHMENTS_DIR } from '../runs/index.js';
import type { Briefing } from './briefing.js';
import { checkoutOf, type Execution } from './execution.js';
import { oldFailuresNotice } from './feedback.js';
import { setupOf } from './inferred.js';
import { describeKnowledge } from './knowledge.js';
import { readKnowledgeFiles } from './knowledge-files.js';
import type { Material } from './material.js';
import { relevantFiles } from './relevant-files.js';

const section = (title: string, body: string | null) => (body?.trim() ? `## ${title}\n\n${body.trim()}` : null);
const bullets = (lines: (string | false)[]) => lines.flatMap((line) => (line ? `- ${line}` : [])).join('\n');

export async function buildPrompt(
  execution: Execution,
  profile: AgentProfile,
  { request, conversation, material }: Briefing,
): Promise<Pick<AgentRun, 'prompt' | 'instructions'>> {
  const { assignment, work, parts, context } = execution;
  const [files, knowledge] = await Promise.all([
    // The index and the notes know the repository as it is today.
    assignment.past ? [] : relevantFiles(execution, profile, request),
    knowledgeOf(execution, profile),
  ]);
  const instructions = section("The repository's instructions", knowledge);
  const sections = [
    request,
    section('The conversation', conversation),
    section('Attached files', attachedFiles(material)),
    section('Files that may matter', fileList(files)),
    section('Already failing', oldFailuresNotice(execution)),
    section('Where the work stands', work.progress.handover),
    !profile.instructionsFile && instructions,
    !assignment.past &&
      section("The maintainers' notes on this repository", notesText(await parts.notes.list(context.repository.id))),
    section('Show your work', previews(execution)),
    section('Constraints', constraints(execution)),
    await assignment.answerForm?.(checkoutOf(execution)),
  ];
  return { prompt: `${sections.filter(Boolean).join('\n\n')}\n`, instructions: instructions ?? undefined };
}

function attachedFiles({ files }: Material): string | null {
  const lines = files.map(({ name, about }) => `${ATTACHMENTS_DIR}/${name}${about ? ` (${about})` : ''}`);
  return lines.length > 0 ? bullets(lines) : null;
}

function previews({ assignment, workflow: { previews } }: Execution): string | null {
  if (assignment.target.kind === 'read_only' || assignment.past) return null;
  const formats = { image: 'screenshots (PNG, JPEG, GIF, WebP)', video: 'videos (MP4, WebM)' };
  const wanted = Object.entries(formats).flatMap(([type, text]) =>
    previews?.types.length && !previews.types.includes(type) ? [] : text,
  );
  return paragraphs(
    `Reviewers are shown the ${wanted.join(', ')} and text files that you leave in \`$PROPR_ARTIFACTS_DIR\`, of up to ${ARTIFACT_LIMITS.fileBytes / 2 ** 20} MB each. They are no part of the change. ` +
      (previews
        ? 'Capture whatever your change alters for the eye.'
        : 'Leave some only where they help, as for a change that can be seen.'),
    previews?.instructions ?? null,
  );
}

function fileList(files: RankedFile[]): string | null {
  if (files.length === 0) return null;
  const lines = files.map(({ path, symbols }) => (symbols.length > 0 ? `${path} (${symbols.join(', ')})` : path));
  return `A search of the repository found these, best first. Start from them; others may matter too.\n\n${bullets(lines)}`;
}

async function knowledgeOf({ context, baseCommit, workflow }: Execution, { skillFolders }: AgentProfile) {
  const files = await readKnowledgeFiles(context.mirror, baseCommit);
  return describeKnowledge(files, { instructions: workflow.instructions, skillFolders });
}

function constraints(execution: Execution): string {
  const { assignment, context, workflow, work } = execution;
  const setup = setupOf(execution);
  const place = `You are in ${SANDBOX_WORKSPACE}, a checkout of ${context.repository.name} on the branch ${work.progress.branch} (base: ${assignment.baseBranch}).`;
  const unattended =
    'Nobody can answer questions while you work. Where the request is unclear, decide, and say what you assumed.';
  if (assignment.target.kind === 'read_only') {
    return bullets([place, unattended, 'Only your final message is kept. Changes to files are dropped.']);
  }
  return bullets([
    place,
    unattended,
    'Do the work by changing files. Do not commit, push or open a pull request: the files that you leave are committed for you, except installed dependencies and those that git ignores. To include an ignored file, stage it with `git add -f`. To move a submodule, stage its commit with `git update-index --cacheinfo 160000,COMMIT,PATH`.',
    'For a bug, reproduce it before you change anything. Add a test that fails without your change and passes with it, wherever behaviour changes.',
    'Leave existing tests, and the scripts and settings that run them, as they are unless the request changes what they expect. Never delete, skip or weaken a test to get past it: your change is also judged by the tests as they were.',
    'Run the checks before you finish.',
    Boolean(assignment.past) && 'There is no network. Work with the dependencies that are installed, and add none.',
    'Write no key, token or password into a file.',
    workflow.protectedPaths.length > 0 && `Changes to these paths are left out: ${workflow.protectedPaths.join(', ')}`,
    setup.length > 0 &&
      !assignment.past &&
      `The dependencies were installed with ${setup.map((command) => `\`${command}\``).join(', ')}. If a tool is missing, run that again.`,
    workflow.validation.length > 0 &&
      `These checks are run on a clean checkout of your change, and must pass: ${workflow.validation.map((command) => `\`${command}\``).join(', ')}`,
    'End with a short summary for the reviewer: what you changed and why, and what remains. Claim only what you ran.',
    `${STATUS_REQUEST} \`<status>done</status>\` if all that was asked is done; \`<status>partial</status>\` if work remains, and say what; \`<status>blocked</status>\` if you cannot go on without a person, as for a missing key or access, or a request so unclear that any guess may be wasted work, and say exactly what you need, since their answer will continue this task; \`<status>answered</status>\` if the whole request needed only an answer, and no file is changed. An honest status is worth more than a stub or a TODO that is called done.`,
  ]);
}
