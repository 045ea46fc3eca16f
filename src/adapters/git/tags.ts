import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Layout } from './layout.js';
import { isValidBranchName } from './names.js';

/** The mirror's tags are its `packed-refs`, which holds nothing else: one file, however many there are. */
const fileOf = (layout: Layout) => join(layout.mirror, 'packed-refs');

export const readTags = (layout: Layout) => (existsSync(fileOf(layout)) ? readFileSync(fileOf(layout), 'utf8') : '');

/** Makes them those of an `ls-remote` listing. `fetch` gets the objects that are new. */
export async function updateTags(layout: Layout, listing: string, fetch: (ids: string[]) => Promise<void>) {
  const tags = Array.from(listing.matchAll(/^(\w{40})\t(refs\/tags\/.+)$/gm)).filter(([, , ref = '']) =>
    isValidBranchName(ref),
  );
  const text = tags.map(([, id, ref]) => `${id} ${ref}\n`).join('');
  const known = readTags(layout);
  if (text === known) return;
  const fetched = new Set(known.match(/^\w+/gm));
  const lacking = new Set(tags.flatMap(([, id = '']) => (fetched.has(id) ? [] : id)));
  if (lacking.size > 0) await fetch([...lacking]);
  const draft = layout.newScratch();
  writeFileSync(draft, text);
  renameSync(draft, fileOf(layout));
}
