import type { Discussions } from '../../trackers/index.js';
import { tolerate } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';
import type { PullRequests, ShownFile } from '../types.js';

/**
 * GitHub has no API for uploads. The files go into a commit of their own, under a ref that is no branch: no clone
 * fetches it and no workflow runs for it, and its address opens only for those who can read the repository.
 */
export function githubFiles(scope: Scope, discussions: Discussions<number>): Pick<PullRequests, 'showFiles'> {
  const create = (what: string, fields: Record<string, unknown>) =>
    scope.write<{ sha: string }>('POST', `/git/${what}`, fields);

  async function store(ref: string, files: ShownFile[]): Promise<string> {
    const earlier = await scope.find<{ object: { sha: string } }>('/git/ref/{ref}', { ref });
    if (earlier) return earlier.object.sha;
    const entries = [];
    for (const { name, content } of files) {
      const { sha } = await create('blobs', { content: content.toString('base64'), encoding: 'base64' });
      entries.push({ path: name, mode: '100644', type: 'blob', sha });
    }
    const tree = await create('trees', { tree: entries });
    const { sha } = await create('commits', { message: 'Files shown on a pull request', tree: tree.sha, parents: [] });
    await create('refs', { ref: `refs/${ref}`, sha });
    return sha;
  }

  return {
    async showFiles(number, marker, files, render) {
      const commit = files.length > 0 && (await store(`pullwright/${marker}`, files).catch(tolerate(403, 413, 422)));
      const addressOf = ({ name }: ShownFile) => `${scope.webUrl}/${scope.name}/blob/${commit}/${name}?raw=true`;
      const addresses = new Map(commit ? files.map((file) => [file.name, addressOf(file)]) : []);
      await discussions.ensureComment(number, marker, render(addresses));
    },
  };
}
