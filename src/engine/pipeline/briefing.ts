import { paragraphs } from '../../platform/markdown/index.js';
import { type Message, remarksText } from '../conversation/index.js';
import { checkoutOf, type Execution } from './execution.js';
import { Material } from './material.js';

const MAX_CONVERSATION_CHARS = 20_000;

/** What one run of the agent is told, read afresh for each. */
export interface Briefing {
  request: string;
  conversation: string | null;
  material: Material;
  /** The messages that no agent has been started with. */
  news: Message[];
}

export async function readBriefing(execution: Execution): Promise<Briefing> {
  const { parts, assignment, work, lease } = execution;
  await assignment.listen?.('start');
  const [messages, material] = [await parts.messages.ofWork(lease.workId), new Material()];
  const request = await assignment.request({
    ...checkoutOf(execution),
    conflicts: work.progress.conflicts,
    material,
    messages,
  });
  if (material.outsider && !assignment.outsider) {
    // It stays with the task: what the agent then writes may carry the outsider's words on.
    assignment.outsider = material.outsider;
    await lease.update({ outsider: material.outsider });
  }
  const conversation = await conversationText(messages, material);
  return { request, conversation, material, news: messages.filter(({ isHeard }) => !isHeard) };
}

async function conversationText(messages: Message[], material: Material): Promise<string | null> {
  if (messages.length === 0) return null;
  const entries = [];
  for (const message of messages) {
    entries.push(message.fromAgent ? paragraphs('### You asked', message.body) : await remarksText([message]));
  }
  return paragraphs(
    'What was said since the request, oldest first. Work in all that the maintainers say here; where they disagree with the request or each other, the later word holds.',
    material.fitEnd('conversation.md', entries, MAX_CONVERSATION_CHARS),
  );
}
