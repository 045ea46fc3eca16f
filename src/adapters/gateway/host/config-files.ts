import { readFile, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parse } from 'ini';
import which from 'which';
import type { Environment } from '../../../platform/config/index.js';

/*
 * The settings of the host's npm and pip, from the places that their manuals list. Starting the tools to ask them
 * would add about half a second to every run.
 */

export type ToolConfig = Record<string, string | undefined>;

/** Empty for a file that is missing or not ours to read, which the tools pass over too. */
export async function readOptional(path: string | undefined): Promise<string> {
  return path
    ? readFile(path).then(
        (bytes) => new TextDecoder().decode(bytes),
        () => '',
      )
    : '';
}

/** The folder two levels above a program's real file. */
async function installFolder(program: string, { raw }: Environment): Promise<string | undefined> {
  const path = raw.PATH && (await which(program, { path: raw.PATH, nothrow: true }));
  return path ? dirname(dirname(await realpath(path))) : undefined;
}

function variablesUnder(prefix: RegExp, { raw }: Environment): ToolConfig {
  const set = Object.entries(raw).filter(([name, value]) => value && prefix.test(name));
  return Object.fromEntries(set.map(([name, value]) => [optionName(name.replace(prefix, '')), value]));
}

const optionName = (name: string) => name.toLowerCase().replace(/(?!^)_/g, '-');

export async function npmConfig(environment: Environment): Promise<ToolConfig> {
  const { home, raw } = environment;
  const read = async (path: string | undefined): Promise<ToolConfig> => {
    const expand = (value: unknown) => String(value).replace(/\$\{(\w+)\??\}/g, (_, name: string) => raw[name] ?? '');
    const entries = Object.entries(parse(await readOptional(path?.replace(/^~(?=\/)/, home))));
    return Object.fromEntries(
      entries.flatMap(([key, value]) => (typeof value === 'string' ? [[key, expand(value)]] : [])),
    );
  };
  const variables = variablesUnder(/^npm_config_/i, environment);
  const [npm, node] = await Promise.all([installFolder('npm', environment), installFolder('node', environment)]);
  const builtIn = await read(npm && join(npm, 'npmrc'));
  const user = await read(variables.userconfig ?? '~/.npmrc');
  const { globalconfig, prefix = raw.PREFIX ?? node }: ToolConfig = { ...builtIn, ...user, ...variables };
  const global = await read(globalconfig ?? (prefix && join(prefix, 'etc/npmrc')));
  return { ...builtIn, ...global, ...user, ...variables };
}

export async function pipConfig(environment: Environment): Promise<ToolConfig> {
  const { home, raw } = environment;
  const site = raw.VIRTUAL_ENV ?? (await installFolder('pip', environment));
  const chosen = await readOptional(raw.PIP_CONFIG_FILE);
  const system = [...(raw.XDG_CONFIG_DIRS || '/etc/xdg').split(':').map((folder) => join(folder, 'pip')), '/etc'];
  const user = chosen ? [] : [join(home, '.pip'), join(raw.XDG_CONFIG_HOME || join(home, '.config'), 'pip')];
  const folders = raw.PIP_CONFIG_FILE === '/dev/null' ? [] : [...system, ...user, ...(site ? [site] : [])];
  const files = [...(await Promise.all(folders.map((folder) => readOptional(join(folder, 'pip.conf'))))), chosen];
  const sections = ['global', 'install'].flatMap((section) => files.map((text) => pipSection(text, section)));
  return Object.assign({}, ...sections, variablesUnder(/^PIP_/, environment));
}

/** Python's dialect of INI also has `name: value`, and values that go on over indented lines. */
function pipSection(text: string, section: string): ToolConfig {
  const lines = text.split(/\r?\n/).filter((line) => !/^\s*([#;]|$)/.test(line));
  const normalised = lines
    .join('\n')
    .replace(/\n[ \t]+(?![ \t]|[\w-]+\s*=)/g, ' ')
    .replace(/^\s*([\w-]+)\s*[=:]/gm, (_, name: string) => `${optionName(name)}=`);
  const values: Record<string, unknown> = parse(normalised)[section] ?? {};
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, String(value)]));
}
