import { artifactKind } from '../../../contract/index.js';
import type { Repos } from '../../../domain/repositories/index.js';
import { type ArtifactFile, type Artifacts, listArtifacts } from '../../../engine/artifacts/index.js';
import type { Holds } from '../../../engine/holds/index.js';
import type { TaskUrl } from '../../../engine/reports/index.js';
import type { Scheduler, Topic } from '../../../engine/scheduler/index.js';
import type { Task, Tasks } from '../../../engine/tasks/index.js';
import type { Database } from '../../../platform/database/index.js';
import { artifactsComment, plainFileName } from './comment.js';

const TOPIC = 'artifacts';
/** Each costs a write, and all must fit one comment. */
const MAX_POSTED = 20;
/** About a quarter of an hour of tries. The task's page has the files in any case. */
const MAX_FAILURES = 10;

interface PostingParts {
  db: Database;
  tasks: Tasks;
  repos: Repos;
  holds: Holds;
  artifacts: Artifacts;
  taskUrl: TaskUrl;
}

/** In the transaction of the change that gave an ended task its pull request. */
export async function scheduleArtifacts(scheduler: Scheduler, trx: Database, { id }: Task): Promise<void> {
  if ((await listArtifacts(trx, id)).length > 0) await scheduler.schedule(trx, TOPIC, id);
}

export function artifactsTopic(parts: PostingParts): Topic {
  return {
    name: TOPIC,
    concurrency: 1,
    maxFailures: MAX_FAILURES,
    async run(id) {
      const task = await parts.tasks.get(id);
      return parts.holds.unlessHeld(task.repositoryId, () => post(parts, task).then(() => null));
    },
  };
}

async function post({ repos, artifacts, taskUrl }: PostingParts, task: Task): Promise<void> {
  const { pullRequests } = repos.forge(await repos.get(task.repositoryId));
  if (!pullRequests || !task.pullRequest) return;
  const all = await artifacts.readAll(task.id);
  const kindOf = ({ name }: ArtifactFile) => artifactKind(name);
  const order = ['image', 'video', 'text'];
  const posted = all
    // Any other file may be a program, or a page.
    .filter((file) => order.includes(kindOf(file)))
    .sort(
      (one, other) => order.indexOf(kindOf(one)) - order.indexOf(kindOf(other)) || one.name.localeCompare(other.name),
    )
    .slice(0, MAX_POSTED)
    .map((file, index) => ({ ...file, upload: `${index + 1}-${file.source}-${plainFileName(file.name)}` }));
  if (posted.length === 0) return;

  const uploads = posted
    .filter((file) => kindOf(file) !== 'text')
    .map(({ upload, content }) => ({ name: upload, content }));
  await pullRequests.showFiles(task.pullRequest.number, `artifacts-${task.id}`, uploads, (addresses) => {
    const shown = posted.map((file) => ({
      ...file,
      address: addresses.get(file.upload) ?? null,
      text: kindOf(file) === 'text' ? file.content.toString() : null,
    }));
    return artifactsComment(task, shown, all.length - posted.length, taskUrl);
  });
}
