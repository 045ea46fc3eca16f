import { PullwrightError } from '../../../contract/index.js';
import { type Client, docker } from './engine.js';

/** Two spellings of one field of the engine's API. Docker 25 brought the first, and later ones dropped the second. */
const SPELLINGS = ['bind-recursive=disabled', 'bind-nonrecursive=true'];

/** The mount option that leaves submounts out. The client checks its flags before `--help`, and makes nothing. */
export async function noSubmountsOption(client: Client): Promise<string> {
  for (const option of SPELLINGS) {
    const probe = docker(client, ['create', `--mount=type=bind,source=/probe,target=/probe,${option}`, '--help']);
    if (
      await probe.then(
        () => true,
        () => false,
      )
    )
      return option;
  }
  const problem = 'This Docker cannot leave submounts out of a bind, which skills need';
  throw new PullwrightError('sandbox_unavailable', `${problem}; upgrade it, or use a profile without skills.`);
}
