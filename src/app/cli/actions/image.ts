import { buildImage } from '../../../adapters/sandboxes/index.js';
import { Environment } from '../../../platform/config/index.js';
import { printable, say } from '../terminal.js';

interface BuildOptions {
  tag?: string;
  baseImage?: string;
  without?: string[];
  buildArg?: Record<string, string>;
}

export async function build({ buildArg, ...options }: BuildOptions): Promise<void> {
  const onOutput = (text: string) => process.stderr.write(printable(text));
  const tag = await buildImage({ ...options, buildArguments: buildArg, environment: new Environment(), onOutput });
  say(`Built ${tag}.`, 'green');
}
