import { statSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';
import { number, timed } from '../harness/figures.mjs';
import { PROJECT } from '../harness/scope.mjs';
import { commitFiles, generateRepository, git, sourceFile, wordSource } from '../repositories.mjs';

const SELF = fileURLToPath(import.meta.url);
const TOP = 10;

const megabytes = (bytes) => Math.round(bytes / 2 ** 20);
const mean = (values) => Number((values.reduce((sum, value) => sum + value, 0) / values.length).toFixed(3));

/** The repository index's figures, on SQLite. `recall` is null outside a clone with history. */
export async function index(scope, { scaled }) {
  const dir = scope.folder();
  const repositories = [];
  for (const files of [2000, 20_000]) {
    const source = join(dir, `${files}.git`);
    const { paths, bytes } = generateRepository(source, files);
    // In a process of its own, so that the peak memory is the index's and not the generator's.
    const cost = await scope.run(process.execPath, [SELF, source, join(dir, `${files}`), paths[0]]);
    repositories.push({ files, sourceMb: megabytes(bytes), ...JSON.parse(cost) });
  }
  const recall = await measureRecall(dir, scaled(100));
  const row = (name, value) => [name, ...repositories.map(value)];
  const shares = (name, field) => [
    name,
    ...[recall.index, recall.gitGrep].map((of) => `${Math.round(of[field] * 100)}%`),
  ];
  return {
    figures: { repositories, recall },
    table: [
      row('', ({ files, sourceMb }) => `${number(files)} files, ${sourceMb} MB`),
      row('First pass, ms', ({ indexMs }) => indexMs),
      row('Pass after one file changed, ms', ({ oneFileUpdateMs }) => oneFileUpdateMs),
      row('Search for 20 words, ms', ({ searchMs }) => searchMs),
      row('Longest stall of the event loop, ms', ({ eventLoopDelayMs }) => eventLoopDelayMs.max),
      row('Peak memory, MB', ({ peakMemoryMb }) => peakMemoryMb),
      row('Database, MB', ({ databaseMb }) => databaseMb),
    ],
    secondTable: recall && [
      [`Over ${recall.commits} commits`, 'Index', '`git grep`'],
      shares("Share of a commit's changed files in the top ten", 'recallAt10'),
      shares('Commits with at least one in the top ten', 'anyInTop10'),
    ],
  };
}

async function openIndex(source, dataDir) {
  const { Environment } = await import('../../dist/platform/config/index.js');
  const { openInstance } = await import('../../dist/app/service/instance.js');
  const variables = { PATH: process.env.PATH, HOME: dataDir, PROPR_DATA_DIR: dataDir, LOG_LEVEL: 'silent' };
  const { repos, search, scheduler, topics, close } = await openInstance(new Environment(variables));
  const repository = await repos.add(source, { watched: true });
  return {
    close,
    rank: (query) => search.rank(repository.id, query, TOP),
    async update() {
      await search.request(repository.id);
      await scheduler.runDue(topics.index);
      const { status, error } = await search.status(repository);
      if (status !== 'indexed') throw new Error(`Indexing failed: ${error}`);
    },
  };
}

/** Each time includes the fetch into the mirror. */
async function measureCost(source, dataDir, changedPath) {
  const index = await openIndex(source, dataDir);
  const idleMemoryMb = megabytes(process.memoryUsage.rss());
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  const indexMs = Math.round(await timed(index.update));
  stalls.disable();

  const word = wordSource(2);
  commitFiles(source, [[changedPath, sourceFile(word, 7)]], 'Change one file');
  const oneFileUpdateMs = Math.round(await timed(index.update));
  const searchMs = Math.round(await timed(() => index.rank({ text: Array.from({ length: 20 }, word).join(' ') })));
  await index.close();
  return {
    indexMs,
    oneFileUpdateMs,
    searchMs,
    idleMemoryMb,
    peakMemoryMb: megabytes(process.resourceUsage().maxRSS * 1024),
    databaseMb: megabytes(statSync(join(dataDir, 'pullwright.db')).size),
    eventLoopDelayMs: { p99: Math.round(stalls.percentile(99) / 1e6), max: Math.round(stalls.max / 1e6) },
  };
}

/** Oldest first. No search can find a file that a commit adds, so only those that it changes or deletes count. */
function history(limit) {
  const log = git(PROJECT, ['log', '--no-merges', '--reverse', `--max-count=${limit}`, '--format=%H %P']);
  return log
    .trim()
    .split('\n')
    .flatMap((line) => {
      const [commit, parent] = line.split(' ');
      if (!parent) return [];
      const changed = git(PROJECT, ['diff-tree', '-r', '-z', '--name-only', '--diff-filter=MD', parent, commit]);
      const message = git(PROJECT, ['log', '-1', '--format=%B', commit]);
      return changed ? { parent, message, changed: changed.split('\0').slice(0, -1) } : [];
    });
}

/** The files that hold most of the words, and among those the most uses of them. */
function grepRanking(commit, words) {
  if (words.length === 0) return [];
  const patterns = words.flatMap((word) => ['-e', word]);
  const matches = new Map();
  for (const line of git(PROJECT, ['grep', '-I', '-i', '-o', '-z', '-F', ...patterns, commit]).split('\n')) {
    const [path, word] = line.slice(commit.length + 1).split('\0');
    if (!word) continue;
    const file = matches.get(path) ?? { path, words: new Set(), uses: 0 };
    matches.set(path, { path, words: file.words.add(word.toLowerCase()), uses: file.uses + 1 });
  }
  return [...matches.values()]
    .sort((one, other) => other.words.size - one.words.size || other.uses - one.uses)
    .slice(0, TOP);
}

async function measureRecall(dir, limit) {
  const cases = statSync(join(PROJECT, '.git'), { throwIfNoEntry: false }) ? history(limit) : [];
  if (cases.length === 0 || git(PROJECT, ['rev-parse', '--is-shallow-repository']).trim() === 'true') return null;
  const { namesIn, termsOfName } = await import('../../dist/domain/search/words.js');
  const source = join(dir, 'history.git');
  git(dir, ['clone', '--quiet', '--bare', '--shared', PROJECT, source]);
  git(source, ['symbolic-ref', 'HEAD', 'refs/heads/measured']);
  const index = await openIndex(source, join(dir, 'history'));
  const shares = { index: [], gitGrep: [] };
  for (const { parent, message, changed } of cases) {
    git(source, ['update-ref', 'refs/heads/measured', parent]);
    await index.update();
    const shareFound = (files) => files.filter(({ path }) => changed.includes(path)).length / changed.length;
    const words = namesIn(message).filter((name) => termsOfName(name).length > 0);
    shares.index.push(shareFound(await index.rank({ stressed: message.split('\n')[0], text: message })));
    shares.gitGrep.push(shareFound(grepRanking(parent, words)));
  }
  await index.close();
  const summary = (found) => ({ recallAt10: mean(found), anyInTop10: mean(found.map((share) => Number(share > 0))) });
  return { commits: cases.length, index: summary(shares.index), gitGrep: summary(shares.gitGrep) };
}

if (process.argv[1] === SELF) console.log(JSON.stringify(await measureCost(...process.argv.slice(2))));
