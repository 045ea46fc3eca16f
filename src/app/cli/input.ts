import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Client, MAX_REQUEST_BYTES, PullwrightError } from '../../contract/index.js';

export function decodeText(bytes: Buffer, source: string): string {
  const text = new TextDecoder().decode(bytes);
  if (text.includes('\0')) throw new PullwrightError('invalid_input', `${source} is not UTF-8 text; save it as UTF-8.`);
  return text;
}

export async function readText(stream: AsyncIterable<Buffer>, source: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_REQUEST_BYTES) {
      const limit = `${MAX_REQUEST_BYTES / 2 ** 20} MB`;
      throw new PullwrightError('too_large', `${source} is larger than ${limit}; shorten it.`);
    }
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks), source);
}

const readStandardInput = () => readText(process.stdin, 'Standard input');

/** `-` stands for standard input. */
export async function readPrompt(argument: string): Promise<string> {
  const prompt = argument === '-' ? await readStandardInput() : argument;
  if (prompt.trim()) return prompt;
  throw new PullwrightError('invalid_input', 'The prompt is empty; say what the agent should do.');
}

/** From a hidden prompt on a terminal, else from standard input without its last line end. */
export async function readSecret(name: string): Promise<string> {
  const value = process.stdin.isTTY ? await askHidden(name) : (await readStandardInput()).replace(/\r?\n$/, '');
  if (value.trim()) return value;
  throw new PullwrightError('invalid_input', `${name} is empty; type it at the prompt, or pipe it to standard input.`);
}

async function askHidden(message: string): Promise<string> {
  const { password } = await import('@clack/prompts');
  const answer = await password({ message, output: process.stderr });
  return typeof answer === 'string' ? answer : '';
}

/** False where there is nobody to ask. */
export async function askYesOrNo(message: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const { confirm } = await import('@clack/prompts');
  return (await confirm({ message, initialValue: false, output: process.stderr })) === true;
}

/** The service has another working directory, so a folder is sent by its absolute path. */
export function repositorySource(text: string): string {
  const isFolder = /^\.\.?([\\/]|$)/.test(text) || (existsSync(text) && statSync(text).isDirectory());
  return isFolder ? resolve(text) : text;
}

/** As `repositorySource`, but a watched `owner/name` wins over a clone of it that lies under the same name. */
export async function repositoryReference(client: Client, text: string): Promise<string> {
  const source = repositorySource(text);
  if (source === text) return text;
  const { repositories } = await client.listRepositories({});
  return repositories.some(({ name }) => name.toLowerCase() === text.toLowerCase()) ? text : source;
}

/** A model's id may hold colons, and an alias may not. */
export function readAgent(text: string) {
  const [agent = '', ...model] = text.split(':');
  if (agent.trim()) return { agent, model: model.join(':') || null };
  throw new PullwrightError('invalid_input', `"${text}" names no agent; write ALIAS or ALIAS:MODEL.`);
}
