import { Fetcher } from './fetcher.js';
import { removeTree, writeRef } from './files.js';
import { Layout } from './layout.js';
import { ObjectReader } from './object-reader.js';
import type { Repository } from './repository.js';

/** A store with one commit's history. A sandbox can read every object of its mirror, so hiding refs would not do. */
export async function isolatedStore(whole: Repository, commit: string): Promise<Repository> {
  const layout = new Layout(whole.layout.newScratch());
  const git = whole.git.at(layout.mirror);
  const fetcher = new Fetcher(git, layout);
  try {
    await fetcher.objects({ url: whole.layout.mirror }, [commit]);
    writeRef(layout.mirror, 'refs/past', commit);
  } catch (error) {
    await removeTree(layout.root);
    throw error;
  }
  return { ...whole, layout, git, fetcher, objects: new ObjectReader(git) };
}
