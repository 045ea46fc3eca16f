import { Environment } from '../../config/index.js';
import { buildImage } from '../../sandbox/index.js';
import { printable, say } from '../terminal.js';

export async function build(options: { tag?: string; baseImage?: string; without?: string[] }): Promise<void> {
  const onOutput = (text: string) => process.stderr.write(printable(text));
  await buildImage({ ...options, environment: new Environment(), onOutput });
  say('The image is built.', 'green');
}
