import type { CheckResult } from '../../contract/index.js';

const MAX_SUMMARY = 4000;

const lastWords = (summary: string) => (summary ? `\n\nIts last message was:\n\n${summary.slice(-MAX_SUMMARY)}` : '');

export const describeCheck = ({ command, exitCode, timedOut, output }: CheckResult) =>
  `$ ${command}\n${output}\n[${timedOut ? 'timed out' : `exit status ${exitCode}`}]`;

const WHOLE_SUMMARY = 'In your final message and its status, describe the whole change, not only this last step.';

/** What an agent is told about the runs before it. */
export const handovers = {
  resumed: (summary: string) =>
    `An earlier run on this task was cut short. What it changed is in the workspace: look at \`git status\` and \`git diff\`, keep what is good and finish the task. ${WHOLE_SUMMARY}${lastWords(summary)}`,

  fromAgent: (alias: string, summary: string) =>
    `You take over from another agent (${alias}), which reached its usage limit. Whatever it changed is in the workspace: look at \`git status\` and \`git diff\`, keep what is good and finish the task. ${WHOLE_SUMMARY}${lastWords(summary)}`,

  partlyPublished: (summary: string) =>
    `An earlier run's unfinished work is already committed on this branch: look at \`git log\`, and finish the task. ${WHOLE_SUMMARY}${lastWords(summary)}`,

  blocked: (summary: string) =>
    `An earlier run on this task stopped, because it needed something from a person. What it changed is in the workspace: look at \`git status\` and \`git diff\`, see whether the conversation or the sandbox now has what it lacked, and finish the task. ${WHOLE_SUMMARY}${lastWords(summary)}`,

  steered: (summary: string) =>
    `The maintainers wrote more while an earlier run worked on this task: see the conversation above. What it changed is in the workspace: look at \`git status\` and \`git diff\`, work in what they say, and finish the task. ${WHOLE_SUMMARY}${lastWords(summary)}`,

  failedChecks: (checks: CheckResult[], summary: string) =>
    `An earlier run made the change that is in the workspace, and these checks fail on a clean checkout of it (ignored files are not part of one). Fix the cause; do not weaken or delete tests to get past them. ${WHOLE_SUMMARY}\n\n${checks.map(describeCheck).join('\n\n')}${lastWords(summary)}`,

  reviewed: (findings: string[], summary: string) =>
    `An earlier run made the change that is in the workspace, and the service has checked it. ${WHOLE_SUMMARY}\n\n${findings.join('\n\n')}${lastWords(summary)}`,

  conflicts: (paths: string[]) =>
    `These files hold conflict markers. Resolve each conflict so that the intent of both sides is kept:\n\n${paths.map((path) => `- ${path}`).join('\n')}`,

  rewritten: (branch: string, purged: string[]) =>
    `An earlier run made the change that is in the workspace. Since then ${branch} was rewritten, and the change has been moved onto what it is now ("ours" in a conflict). Whatever the rewrite removed was removed on purpose: do not bring it back, and keep only this task's own edits.${purged.length > 0 ? ` These files are gone, and your edits of them too: ${purged.join(', ')}. Finish the task without them.` : ''} ${WHOLE_SUMMARY}`,

  refused: (reason: string, largest: string[], summary: string) =>
    `An earlier run made the change that is in the workspace, and the forge refused to take it. It said:\n\n${reason}\n\nChange the files so that it is accepted. A file that is too large must be removed or made smaller. The largest in the change: ${largest.join(', ')}. ${WHOLE_SUMMARY}${lastWords(summary)}`,

  secrets: (places: string) =>
    `An earlier run made the change that is in the workspace. It was not published, because it contains what looks like a secret: ${places}. Take that out, and finish the task. Read a real value from the environment; where a test or an example needs one, use an obvious placeholder, such as a run of x's. ${WHOLE_SUMMARY}`,

  badAnswer: (problem: string, answer: string) =>
    `Your earlier answer could not be used: ${problem}\n\nAnswer again, in the form asked for. The earlier answer was:\n\n${answer}`,
};
