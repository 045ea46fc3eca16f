import { setTimeout } from 'node:timers/promises';
import type { RepositoryIndex } from '../../../contract/index.js';
import { connect } from '../connection.js';
import { repositoryReference } from '../input.js';
import { type JsonOption, oneLine, say, show, table } from '../terminal.js';

const POLL_MS = 300;

export async function index(reference: string, options: JsonOption & { full?: boolean; wait?: boolean }) {
  const client = connect();
  const repository = await repositoryReference(client, reference);
  let state = await client.indexRepository({ repository, full: options.full });
  while (options.wait && (state.status === 'queued' || state.status === 'indexing')) {
    await setTimeout(POLL_MS);
    state = await client.getIndex({ repository });
  }
  if (state.status === 'failed') process.exitCode = 1;
  await show(options, state, () => indexTable([state]));
}

export async function status(reference: string | undefined, options: JsonOption): Promise<void> {
  const client = connect();
  if (reference === undefined) return show(options, (await client.listIndexes({})).indexes, indexTable);
  const state = await client.getIndex({ repository: await repositoryReference(client, reference) });
  await show(options, state, () => indexTable([state]));
}

export async function search(reference: string, words: string[], options: JsonOption & { limit?: number }) {
  const client = connect();
  const repository = await repositoryReference(client, reference);
  const { files, index } = await client.searchRepository({ repository, query: words.join(' '), limit: options.limit });
  if (index.error) say(`The index may be out of date: ${index.error}`, 'yellow');
  else if (!index.commit) say('The repository is not fully indexed yet; `pullwright repo status` shows how far it is.');
  const rows = files.flatMap(({ score, path, symbols, lines }) => [
    [score.toFixed(1), path, symbols.join(', ') || null],
    ...lines.map(({ number, text }) => ['', `  line ${number}`, oneLine(text)]),
  ]);
  await show(options, files, () =>
    rows.length > 0 ? table([['SCORE', 'FILE', 'SYMBOLS'], ...rows]) : 'No file matches.',
  );
}

function indexTable(indexes: RepositoryIndex[]): string {
  if (indexes.length === 0) return 'No repositories; add one with `pullwright repo add`.';
  const rows = indexes.map(({ repository, status, branch, commit, files, skipped, indexedAt, error }) => [
    repository,
    status.replace('_', ' '),
    commit && `${branch}@${commit.slice(0, 10)}`,
    files,
    skipped,
    error ?? indexedAt,
  ]);
  return table([['REPOSITORY', 'INDEX', 'COMMIT', 'FILES', 'SKIPPED', 'UPDATED'], ...rows]);
}
