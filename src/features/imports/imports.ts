import { type ImportFormat, InvalidField, PullwrightError } from '../../contract/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Scheduler } from '../../engine/scheduler/index.js';
import { isUnderWay, type Tasks } from '../../engine/tasks/index.js';
import type { WorkItems } from '../../engine/work-items/index.js';
import { inTransaction } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { CREATION_TOPIC, type CreatorParts, trackerOf } from './creator.js';
import { digest, fingerprint, invalid } from './list.js';
import { readImport, type StoredImport, setDraftingTask } from './store.js';
import type { ImportRequest, Imports } from './types.js';
import { viewOf } from './view.js';

const TITLE_START = /^.{0,80}/u;

interface ImportParts extends CreatorParts {
  tasks: Tasks;
  accounts: Accounts;
  workItems: WorkItems;
  scheduler: Scheduler;
  currentSecrets(): Promise<Redactor>;
}

export function createImports(parts: ImportParts): Imports {
  const get = (id: string) => viewOf(parts, () => readImport(parts.db, id));
  return {
    get,
    preview: async (request) => get(await preview(parts, request)),
    async reread(id, choices) {
      const { repository_id, format, source } = await readImport(parts.db, id);
      if (source === null) throw invalid('This import has no text to read again; preview the list anew.');
      const repository = await parts.repos.get(repository_id);
      return get(await preview(parts, { ...choices, repository, text: source, format: format as ImportFormat }));
    },
    async approve(id, approval) {
      await approve(parts, await readImport(parts.db, id), approval);
      return get(id);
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
  if (format === 'text' && !request.format) {
    throw new InvalidField(
      'format',
      'must be chosen, since this is no list; choose text to have an agent draft issues from it, which is charged like a task',
    );
  }
  const list = format === 'text' ? null : secrets.redactDeep(readList(text, format, request));
  const id = digest(repository.id, format, list ? JSON.stringify(list) : text.trim());
  await db
    .insertInto('task_imports')
    .values({
      id,
      repository_id: repository.id,
      format,
      list: list && JSON.stringify(list),
      source: list && secrets.redact(text),
    })
    .onConflict((conflict) => conflict.column('id').doUpdateSet((row) => ({ source: row.ref('excluded.source') })))
    .execute();

  const stored = await readImport(db, id);
  if (stored.list || (stored.task_id && isUnderWay(await tasks.get(stored.task_id)))) return id;
  await startDrafting(parts, stored, { ...request, text: secrets.redact(text.trim()) });
  return id;
}

async function startDrafting({ db, tasks, accounts }: ImportParts, stored: StoredImport, request: ImportRequest) {
  const { repository, text, maxCostUsd, requestedBy } = request;
  const routing = await accounts.route(request, repository.defaultAgent);
  await inTransaction(db, async (trx) => {
    const { task } = await tasks.create(
      {
        jobType: 'processTaskImport',
        item: { kind: 'import', key: stored.id },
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

async function approve(parts: ImportParts, stored: StoredImport, approval: Parameters<Imports['approve']>[1]) {
  const { db, repos, scheduler, workItems } = parts;
  const { list, repository_id } = stored;
  if (!list) throw new PullwrightError('conflict', 'This import has no drafted issues; wait for its preview.');
  trackerOf(repos, await repos.get(repository_id));
  const unknown = approval.items?.find((position) => position > list.items.length);
  if (unknown) throw invalid(`The import has no item ${unknown}; choose from 1 to ${list.items.length}.`);
  const rows = list.items
    .filter(({ finished }, at) => approval.items?.includes(at + 1) ?? !finished)
    .map((item) => ({
      repository_id,
      fingerprint: fingerprint(item),
      draft: JSON.stringify({ title: item.title, body: item.body, labels: approval.labels }),
      approved_at: Date.now(),
      refused: 0,
    }));
  if (rows.length === 0) throw invalid('No item is chosen; choose at least one.');
  await inTransaction(db, async (trx) => {
    await trx
      .insertInto('imported_issues')
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .columns(['repository_id', 'fingerprint'])
          .doUpdateSet((row) => ({ draft: row.ref('excluded.draft'), refused: 0, error: null }))
          .where('imported_issues.refused', '=', 1),
      )
      .execute();
    await scheduler.schedule(trx, CREATION_TOPIC, repository_id);
    const item = { kind: 'import', key: stored.id, repositoryId: repository_id } as const;
    const title = `Import: ${TITLE_START.exec(list.items[0]?.title ?? '')?.[0]}`;
    await workItems.requestReconcile(trx, await workItems.ensure(trx, { ...item, title }));
  });
}
