import { mediaTypeOf, PullwrightError } from '../../../contract/index.js';
import { listedRepositories, visibleTask } from '../../../engine/intake/index.js';
import { readPage } from '../../../platform/database/index.js';
import { pieceDetail, pieceSummary, visiblePiece } from '../../overview/index.js';
import type { ApiParts, Handlers, RawHandlers } from '../types.js';

export function workItemHandlers(parts: ApiParts) {
  const { workItems } = parts;
  return {
    async listWorkItems({ repository, limit, ...filter }, caller) {
      const repositoryIds = await listedRepositories(parts, caller, repository);
      const { rows, next } = await readPage(limit, (limit) => workItems.list({ ...filter, repositoryIds, limit }));
      const items = [];
      for (const item of rows) items.push({ ...pieceSummary(await visiblePiece(parts, caller, item.id)), ...item });
      return { items, next };
    },
    getWorkItem: async ({ id }, caller) => pieceDetail(parts, caller, await visiblePiece(parts, caller, id)),
  } satisfies Partial<Handlers>;
}

export function artifactHandlers({ tasks, artifacts }: ApiParts) {
  return {
    async readArtifact({ req }, caller) {
      const task = await visibleTask(tasks, caller, req.param('id') ?? '');
      const number = req.param('artifact') ?? '';
      const file = /^\d{1,15}$/.test(number) ? await artifacts.read(task.id, Number(number)) : null;
      if (!file)
        throw new PullwrightError('not_found', 'There is no such artifact, or it outlived log_retention_days.');
      const type = mediaTypeOf(file.name);
      const name = (file.name.split('/').at(-1) ?? '').replace(/[^\w.-]/g, '_');
      return new Response(new Uint8Array(file.content), {
        headers: {
          'Content-Type': type ?? 'application/octet-stream',
          'Content-Disposition': `${type ? 'inline' : 'attachment'}; filename="${name}"`,
          // Whatever a browser makes of it, it is no page of this origin.
          'Content-Security-Policy': "sandbox; default-src 'none'; img-src 'self'; media-src 'self'",
          'X-Content-Type-Options': 'nosniff',
        },
      });
    },
  } satisfies Partial<RawHandlers>;
}
