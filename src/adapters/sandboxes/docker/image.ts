import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { PullwrightError } from '../../../contract/index.js';
import { type Environment, packagePath } from '../../../platform/config/index.js';
import { docker, explainFailure, findClient } from './engine.js';
import { dockerVariables } from './variables.js';

const KEPT_OUTPUT_CHARACTERS = 2000;

export interface ImageBuild {
  environment: Environment;
  /** `AGENT_DOCKER_IMAGE` when absent. */
  tag?: string;
  baseImage?: string;
  /** Agent types whose CLIs are left out. */
  without?: string[];
  /** More of the Dockerfile's arguments, such as `CLAUDE_VERSION` or `PACKAGES`. */
  buildArguments?: Record<string, string>;
  /** Gets the build's output as it comes, in pieces that need not be whole lines. */
  onOutput(text: string): void;
}

/** Builds `Dockerfile.agent`, and gives the image's name. */
export async function buildImage(build: ImageBuild): Promise<string> {
  const { environment, onOutput } = build;
  const tag = build.tag ?? environment.read(dockerVariables).AGENT_DOCKER_IMAGE;
  const dockerfile = await readFile(packagePath('Dockerfile.agent'), 'utf8');
  const values = Object.entries(argumentValues(build, dockerfile));
  const client = findClient(environment);
  await docker(client, ['version']);

  // Given on standard input, the Dockerfile has no context: nothing of the host can end up in the image.
  const args = [
    'build',
    '--force-rm',
    `--tag=${tag}`,
    ...values.map(([name, value]) => `--build-arg=${name}=${value}`),
    '-',
  ];
  const child = spawn(client.program, args, { env: client.env });
  child.stdin.on('error', () => {}).end(dockerfile);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARACTERS);
      onOutput(text);
    });
  }
  const [code] = await once(child, 'close');
  if (code === 0) return tag;
  const message = /invalid argument .* for "-t/.test(output)
    ? explainFailure('invalid reference format', tag)
    : `The build of ${tag} failed; correct what its output names, or leave out the agent whose stage failed.`;
  throw new PullwrightError('sandbox_unavailable', message);
}

function argumentValues({ baseImage, without = [], buildArguments }: ImageBuild, dockerfile: string) {
  const types = [...dockerfile.matchAll(/^ARG (\w+)_VERSION=/gm)].map(([, type = '']) => type.toLowerCase());
  const leftOut = without.map((name) => {
    const type = name.trim().toLowerCase();
    if (types.includes(type)) return [`${type.toUpperCase()}_VERSION`, ''];
    throw new PullwrightError('invalid_input', `The image has no agent "${name}"; choose among ${types.join(', ')}.`);
  });
  return { ...buildArguments, ...(baseImage && { BASE_IMAGE: baseImage }), ...Object.fromEntries(leftOut) };
}
