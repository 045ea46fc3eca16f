import type { Environment } from '../../../platform/config/index.js';
import { RUN } from './container.js';
import { docker, findClient } from './engine.js';

const LIST = `IFS=:; for folder in $PATH; do for file in "$folder"/*; do [ -x "$file" ] && echo "\${file##*/}"; done; done; :`;

/** Lists the commands on an image's PATH. Routing asks for every task, so each build of an image is run only once. */
export function programLister(environment: Environment): (image: string) => Promise<Set<string>> {
  const known = new Map<string, { id: string; programs: Promise<Set<string>> }>();
  return async (image) => {
    const client = findClient(environment);
    const id = (await docker(client, ['image', 'inspect', '--format={{.Id}}', '--', image], image)).trim();
    const listed = known.get(image);
    if (listed?.id === id) return listed.programs;
    const args = [...RUN, '--network=none', '--entrypoint=/bin/sh', '--', id, '-c', LIST];
    const programs = docker(client, args, image).then((names) => new Set(names.trim().split('\n')));
    known.set(image, { id, programs });
    programs.catch(() => known.delete(image));
    return programs;
  };
}
