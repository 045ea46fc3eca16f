import { readFile } from 'node:fs/promises';
import { type AgentAccountInput, PullwrightError } from '../../../contract/index.js';
import { type Environment, parseEnvFile } from '../../../platform/config/index.js';
import { readSecret } from '../input.js';
import type { JsonOption } from '../terminal.js';

export interface AgentOptions extends JsonOption {
  command?: string;
  model?: string;
  models?: string[];
  env?: string[];
  envFrom?: string;
  configPath?: string;
  image?: string;
  providerUrl?: string;
  providerKeyStdin?: boolean;
  providerKeyEnv?: string;
  fallback?: string;
  default?: boolean;
}

type Fields = Omit<AgentAccountInput, 'id' | 'alias' | 'type'>;

const clearedIfEmpty = (text: string | undefined) => (text === '' ? null : text);

/** An option that was not given leaves its field undefined. */
export async function agentFields(options: AgentOptions, environment: Environment): Promise<Fields> {
  return {
    command: clearedIfEmpty(options.command),
    defaultModel: clearedIfEmpty(options.model),
    configPath: clearedIfEmpty(options.configPath),
    dockerImage: clearedIfEmpty(options.image),
    providerUrl: clearedIfEmpty(options.providerUrl),
    fallbackAgent: clearedIfEmpty(options.fallback),
    default: options.default,
    ...(options.models && modelFields(options.models)),
    envVars: await variables(options, environment),
    providerKey: await providerKey(options, environment),
  };
}

function modelFields(entries: string[]): Fields {
  const models = entries.map(splitAssignment);
  return {
    supportedModels: models.map(([id]) => id),
    modelCustomLabels: Object.fromEntries(models.flatMap(([id, short]) => (short ? [[id, short]] : []))),
  };
}

async function variables({ env, envFrom }: AgentOptions, environment: Environment) {
  if (!env && envFrom === undefined) return undefined;
  const named = (env ?? []).map(splitAssignment).map(([name, value]) => [name, value ?? ownValue(name, environment)]);
  return { ...(envFrom !== undefined && (await readEnvFile(envFrom))), ...Object.fromEntries(named) };
}

async function readEnvFile(path: string): Promise<Record<string, string>> {
  const bytes = await readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    throw new PullwrightError('invalid_input', `${path} cannot be read (${code}); give --env-from a .env file.`);
  });
  const values = parseEnvFile(bytes, path, 'invalid_input');
  if (Object.keys(values).length > 0) return values;
  throw new PullwrightError('invalid_input', `${path} sets no variable; write one NAME=value on each line.`);
}

async function providerKey({ providerKeyStdin, providerKeyEnv }: AgentOptions, environment: Environment) {
  if (providerKeyEnv !== undefined) return ownValue(providerKeyEnv, environment).trim();
  return providerKeyStdin ? (await readSecret('The provider key')).trim() : undefined;
}

function ownValue(name: string, environment: Environment): string {
  const value = environment.raw[name];
  if (typeof value === 'string') return value;
  // What is not a name may be the secret itself, given by mistake.
  const shown = /^[A-Z_][A-Z\d_]*$/.test(name) ? name : 'That variable';
  throw new PullwrightError('invalid_input', `${shown} is not set in your environment; export it first.`);
}

function splitAssignment(text: string): [string, string | undefined] {
  const at = text.indexOf('=');
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}
