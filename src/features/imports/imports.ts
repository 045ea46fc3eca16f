import { PullwrightError } from '../../contract/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Claims, Tasks } from '../../engine/tasks/index.js';
import { type Periodic, periodically } from '../../platform/async/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { type CreatorParts, createOwedIssues, trackerOf } from './creator.js';
import { digest, fingerprint, invalid } from './list.js';
import { readImport, type StoredImport, setDraftingTask } from './store.js';
import type { ImportRequest, Imports } from './types.js';
import { isDrafting, viewOf } from './view.js';

const POLL_MS = 1000;
const TITLE_START = /^.{0,80}/u;

interface ImportParts extends CreatorParts {
  tasks: Tasks;
  accounts: Accounts;
  claims: Claims;
  currentSecrets(): Promise<Redactor>;
}

export function createImports(parts: ImportParts): Imports {
  const stopping = new AbortController();
  let creator: Periodic | undefined;
  const get = (id: string) => viewOf(parts, () => readImport(parts.db, id));
  const flush = () => createOwedIssues(parts, parts.claims.claimant.leaseMs, stopping.signal);
  return {
    get,
    flush,
    preview: async (request) => get(await preview(parts, request)),
    async approve(id, approval) {
      await approve(parts, await readImport(parts.db, id), approval);
      creator?.trigger();
      return get(id);
    },
    start() {
      creator = periodically('Creating imported issues', POLL_MS, parts.logger, flush);
    },
    async stop() {
      stopping.abort();
      await creator?.stop();
    },
  };
}

async function preview(parts: ImportParts, request: ImportRequest): Promise<string> {
  const { db, repos, tasks } = parts;
  const { repository } = request;
  trackerOf(repos, repository);
  // The parsers take a while to load, and most runs of the service never need them.
  const { cleanText, guessFormat, readList } = await import('./read.js');
  const secrets = await parts.currentSecrets();
  const text = cleanText(request.text);
  const format = request.format ?? guessFormat(text);
  const list = format === 'text' ? null : JSON.stringify(secrets.redactDeep(readList(text, format)));
  const id = digest(repository.id, format, list ?? text.trim());
  await db
    .insertInto('task_imports')
    .values({ id, repository_id: repository.id, format, list })
    .onConflict((conflict) => conflict.column('id').doNothing())
    .execute();

  const stored = await readImport(db, id);
  if (stored.list || (stored.task_id && isDrafting(await tasks.get(stored.task_id)))) return id;
  await startDrafting(parts, stored, { ...request, text: secrets.redact(text.trim()) });
  return id;
}

async function startDrafting({ db, tasks, accounts }: ImportParts, stored: StoredImport, request: ImportRequest) {
  const { repository, text, maxCostUsd, requestedBy } = request;
  const routing = await accounts.route(request);
  await db.transaction().execute(async (trx) => {
    const { task } = await tasks.create(
      {
        jobType: 'processTaskImport',
        repository,
        title: `Import: ${TITLE_START.exec(text)?.[0]}`,
        input: { importId: stored.id, request: text },
        ...routing,
        baseBranch: null,
        overrides: maxCostUsd ? { maxCostUsd } : {},
        requestedBy,
        // Two requests at once start one task, and one after a failure starts another.
        idempotencyKey: `import:${stored.id}:${stored.task_id}`,
      },
      trx,
    );
    await setDraftingTask(trx, stored.id, task.id);
  });
}

async function approve({ db, repos }: ImportParts, stored: StoredImport, approval: Parameters<Imports['approve']>[1]) {
  const { list, repository_id } = stored;
  if (!list) throw new PullwrightError('conflict', 'This import has no drafted issues; wait for its preview.');
  trackerOf(repos, await repos.get(repository_id));
  const unknown = approval.items?.find((position) => position > list.items.length);
  if (unknown) throw invalid(`The import has no item ${unknown}; choose from 1 to ${list.items.length}.`);
  const rows = list.items
    .filter((_, at) => approval.items?.includes(at + 1) ?? true)
    .map((item) => ({
      repository_id,
      fingerprint: fingerprint(item),
      draft: JSON.stringify({ ...item, labels: approval.labels }),
      approved_at: Date.now(),
      due_at: 0,
      failures: 0,
      refused: 0,
    }));
  if (rows.length === 0) throw invalid('No item is chosen; choose at least one.');
  await db
    .insertInto('imported_issues')
    .values(rows)
    .onConflict((conflict) =>
      conflict
        .columns(['repository_id', 'fingerprint'])
        .doUpdateSet((row) => ({ draft: row.ref('excluded.draft'), refused: 0, failures: 0, due_at: 0, error: null }))
        .where('imported_issues.refused', '=', 1),
    )
    .execute();
}
