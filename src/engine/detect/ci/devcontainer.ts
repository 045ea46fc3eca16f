import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { z } from 'zod';
import { quoted } from '../shell.js';
import type { Tree } from '../tree.js';
import type { Job } from '../types.js';

const FILE = /^(\.devcontainer\/([^/]+\/)?|\.)devcontainer\.json$/;

const oneCommand = z.union([z.string(), z.array(z.string()).transform((words) => words.map(quoted).join(' '))]);
const commands = z
  .union([oneCommand.transform((line) => [line]), z.record(z.string(), oneCommand).transform(Object.values)])
  .default([]);
const variables = z.record(z.string(), z.string().nullable()).default({});

/** The commands that run once, in their order. Those for each start mostly launch servers. */
const devcontainerSchema = z.object({
  onCreateCommand: commands,
  updateContentCommand: commands,
  postCreateCommand: commands,
  containerEnv: variables,
  remoteEnv: variables,
});

export async function devcontainerJobs(tree: Tree): Promise<Job[]> {
  const [source] = [...tree.paths].filter((path) => FILE.test(path)).sort((one, other) => one.length - other.length);
  if (!source) return [];
  const read = async (): Promise<Job[]> => {
    const errors: ParseError[] = [];
    const json = parse(await tree.text(source), errors, { allowTrailingComma: true });
    if (errors[0]) throw new Error(`it is not valid JSON (${printParseErrorCode(errors[0].error)})`);
    const { containerEnv, remoteEnv, ...lifecycle } = devcontainerSchema.parse(json);
    const inWorkspace = (text: string) => text.replace(/\$\{containerWorkspaceFolder\}/g, '$PROPR_WORKSPACE');
    const plain = Object.entries({ ...containerEnv, ...remoteEnv }).flatMap(([name, value]) =>
      value === null || !/^[A-Za-z_]\w*$/.test(name) || inWorkspace(value).includes('${')
        ? []
        : [[name, inWorkspace(value)]],
    );
    const steps = Object.values(lifecycle)
      .flat()
      .map((line: string) => ({
        run: inWorkspace(line),
        name: '',
        folder: '.',
        env: Object.fromEntries(plain),
        problem: /\$\{local/.test(line) ? "It uses a value from the developer's own machine." : undefined,
      }));
    return [{ source, name: 'devcontainer', purpose: 'setup', steps }];
  };
  return (await tree.orPassOver(source, read)) ?? [];
}
