import { randomBytes } from 'node:crypto';
import { found, now, Refused, ROLES, refuse } from './state.js';
import { HIDDEN, showDiscussions, showNote, showPipeline, showProject, showThread, showUser } from './views.js';

const forbidden = () => refuse(403, '403 Forbidden');
const withId = (things, id) => found(things.find((thing) => String(thing.id) === id));

function listThreads({ project, path, query }) {
  const { state = 'all', labels, source_branch, author_id, updated_after = '', sort = 'desc' } = query;
  const matching = (path.kind === 'issues' ? project.issues : project.requests).filter(
    (thread) =>
      ['all', thread.state].includes(state) &&
      (!labels || labels.split(',').every((name) => thread.labels.includes(name))) &&
      (!source_branch || thread.source_branch === source_branch) &&
      (!author_id || thread.author.id === Number(author_id)) &&
      thread.updated_at >= updated_after,
  );
  return (sort === 'asc' ? matching : matching.reverse()).map((thread) => showThread(project, thread));
}

function showOne({ project, thread, user }) {
  if (thread.kind === 'issues') return showThread(project, thread);
  const shown = showThread(project, thread);
  const pipeline = project.pipelines.findLast(({ sha, sourceSha }) => [sha, sourceSha].includes(thread.sha));
  const can_merge = project.role(user) >= (project.protection[thread.target_branch]?.mergeRole ?? ROLES.write);
  return { ...shown, user: { can_merge }, head_pipeline: pipeline ? showPipeline(project, pipeline) : null };
}

function setStatus({ project, path: { sha }, body: { name, state, description, target_url } }) {
  if (!['pending', 'running', 'success', 'failed', 'canceled', 'skipped'].includes(state))
    throw new Refused(400, { error: 'state does not have a valid value' });
  if (description?.length > 255) refuse(400, { description: ['is too long (maximum is 255 characters)'] });
  const earlier = project.statuses.find((each) => each.sha === sha && each.name === name);
  if (earlier?.status === 'pending' && state === 'pending')
    refuse(
      400,
      'Cannot transition status via :enqueue from :pending (Reason(s): Status cannot transition via "enqueue")',
    );
  // It joins the commit's newest pipeline, or makes one, whose result then follows from all that is in it.
  if (!project.pipelines.some((each) => each.sha === sha))
    project.pipelines.push({ id: project.nextId(), sha, ref: 'work', source: 'external', jobs: [] });
  const pipeline = project.pipelines.findLast((each) => each.sha === sha);
  const place = { sha, ref: pipeline.ref, pipeline_id: pipeline.id };
  const status = { id: project.nextId(), ...place, name, status: state, description, target_url, allow_failure: false };
  project.statuses = [...project.statuses.filter((each) => each !== earlier), status];
  const states = [...pipeline.jobs, ...project.statuses.filter((each) => each.pipeline_id === pipeline.id)]
    .filter((each) => !each.allow_failure)
    .map((each) => (each.status === 'pending' ? 'running' : each.status));
  pipeline.status = ['running', 'manual', 'failed'].find((each) => states.includes(each)) ?? 'success';
  return status;
}

function listPipelines(project, wanted) {
  if (project.settings.builds_access_level === 'disabled') forbidden();
  return project.pipelines
    .filter(wanted)
    .map((pipeline) => showPipeline(project, pipeline))
    .reverse();
}

/** Under `/projects/:id`. `:kind` is `issues` or `merge_requests`, and with `:iid` the handler gets `thread`. */
export const projectRoutes = {
  'GET ': ({ project }) => showProject(project),
  'GET /members/all/:user': ({ project, path, users }) => {
    const member = withId(users, path.user);
    return { ...showUser(member), access_level: found(project.role(member) || null) };
  },
  'GET /labels': ({ project, query: { search = '' } }) =>
    project.labels.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase())),
  'POST /labels': ({ project, body }) => project.createLabel(body),
  'GET /repository/branches/:name': ({ project, path: { name } }) => ({
    name,
    commit: { id: found(project.head(name)) },
    protected: name in project.protection,
  }),
  'GET /protected_branches': ({ project }) => project.protectedBranches,
  'GET /push_rule': ({ project, user }) =>
    project.role(user) < ROLES.admin
      ? forbidden()
      : { id: 1, reject_unsigned_commits: Boolean(project.protection.main?.signed), ...project.pushRule },

  'GET /:kind': listThreads,
  'POST /issues': ({ project, user, body }) => showThread(project, project.open('issues', user, body)),
  'POST /merge_requests': ({ project, user, body }) => showThread(project, project.openRequest(user, body)),
  'GET /:kind/:iid': showOne,
  'PUT /:kind/:iid': ({ project, thread, user, users, body }) => {
    if (body.reviewer_ids) thread.reviewers = users.filter(({ id }) => body.reviewer_ids.includes(id));
    return showThread(project, project.update(thread, user, body));
  },
  'GET /:kind/:iid/resource_label_events': ({ thread }) =>
    thread.labelEvents.map((event) => ({ ...event, user: showUser(event.user) })),
  'GET /:kind/:iid/notes': ({ thread, query }) =>
    (query.sort === 'asc' ? thread.notes : thread.notes.toReversed()).map((note) =>
      note.hidden ? HIDDEN : showNote(note),
    ),
  'POST /:kind/:iid/notes': ({ project, thread, user, body }) => showNote(project.addNote(thread, user, body.body)),
  'GET /:kind/:iid/notes/:note': ({ thread, path }) => showNote(withId(thread.notes, path.note)),
  'PUT /:kind/:iid/notes/:note': ({ project, thread, path, user, body }) => {
    const note = withId(thread.notes, path.note);
    if (note.author.id !== user.id) forbidden();
    return showNote(Object.assign(note, { body: project.withoutCommands(user, body.body), updated_at: now() }));
  },
  'POST /:kind/:iid/notes/:note/award_emoji': ({ project, thread, path, user, body: { name } }) => {
    const { reacted } = withId(thread.notes, path.note);
    if (reacted.some(({ content }) => content === name))
      refuse(404, '404 Award Emoji Name has already been taken Not Found');
    reacted.push({ content: name });
    return { id: project.nextId(), name, user: showUser(user) };
  },
  'GET /:kind/:iid/discussions': ({ thread }) => showDiscussions(thread),
  'POST /merge_requests/:iid/discussions': ({ project, thread, user, body: { body, position } }) => {
    if (position) project.checkPosition(thread, position);
    return showDiscussions({ notes: [project.addNote(thread, user, body, { position })] })[0];
  },
  'POST /merge_requests/:iid/discussions/:discussion/notes': ({ project, thread, path, user, body }) => {
    const { discussion, position } = found(thread.notes.find((note) => note.discussion === path.discussion));
    return showNote(project.addNote(thread, user, body.body, { discussion, position }));
  },

  'GET /merge_requests/:iid/versions': ({ project, thread }) => project.refreshed(thread).versions,
  'GET /merge_requests/:iid/versions/:version': ({ project, thread, path }) => {
    const version = withId(thread.versions, path.version);
    return { ...version, diffs: project.diffs(version) };
  },
  'GET /merge_requests/:iid/diffs': ({ project, thread }) => project.diffs(project.refreshed(thread).versions[0]),
  'PUT /merge_requests/:iid/merge': (context) => {
    const { project, thread, body } = context;
    if (!showOne(context).user.can_merge) refuse(401, '401 Unauthorized');
    if (project.mergeStatus(thread) !== 'mergeable') refuse(405, '405 Method Not Allowed');
    if (body.sha !== thread.sha) refuse(409, `SHA does not match HEAD of source branch: ${thread.sha}`);
    return showThread(project, project.merge(thread, body.squash));
  },
  'GET /merge_trains/merge_requests/:iid': ({ thread }) => found(thread.car),
  'POST /merge_trains/merge_requests/:iid': ({ project, thread }) => {
    if (thread.car) refuse(409, 'Merge request is already set to Auto-Merge');
    thread.car = { id: project.nextId(), status: 'idle' };
    return [thread.car];
  },

  'POST /statuses/:sha': setStatus,
  'GET /repository/commits/:sha/statuses': ({ project, path }) => [
    ...project.statuses.filter(({ sha }) => sha === path.sha),
    ...project.pipelines
      .filter(({ sha }) => sha === path.sha)
      .flatMap(({ id, sha, jobs }) =>
        jobs
          .filter(({ bridge }) => !bridge)
          .map(({ log, ...job }) => ({ ...job, sha, pipeline_id: id, target_url: null })),
      ),
  ],
  'GET /repository/commits/:sha/merge_requests': ({ project, path }) =>
    project.requests.map((request) => showThread(project, request)).filter(({ sha }) => sha === path.sha),
  'GET /repository/commits/:sha': ({ project, path: { sha } }) => ({
    id: sha,
    parent_ids: [project.head('main'), found(project.pipelines.find((each) => each.sha === sha)).sourceSha],
  }),
  'GET /pipelines': ({ project, query }) => listPipelines(project, ({ sha }) => sha === query.sha),
  'GET /merge_requests/:iid/pipelines': ({ project, thread }) =>
    listPipelines(project, ({ sha, sourceSha = sha }) =>
      thread.versions.some(({ head_commit_sha }) => head_commit_sha === sourceSha),
    ),
  'GET /pipelines/:pipeline/jobs': ({ project, path }) =>
    withId(project.pipelines, path.pipeline)
      .jobs.filter(({ bridge }) => !bridge)
      .map(({ log, ...job }) => ({
        ...job,
        web_url: `${project.webUrl}/-/jobs/${job.id}`,
      })),
  'GET /jobs/:job/trace': ({ project, path }) =>
    new Response(
      withId(
        project.pipelines.flatMap(({ jobs }) => jobs),
        path.job,
      ).log,
    ),

  'POST /uploads': async ({ project, body: { file } }) => {
    const url = `/uploads/${randomBytes(16).toString('hex')}/${file.name}`;
    project.uploads.set(url, Buffer.from(await file.arrayBuffer()));
    return { id: project.nextId(), alt: file.name, url, full_path: `/-/project/${project.id}${url}` };
  },
  'GET /uploads/:secret/:name': ({ project, path: { secret, name } }) =>
    new Response(found(project.uploads.get(`/uploads/${secret}/${name}`)), {
      headers: { 'content-type': 'application/octet-stream', 'content-disposition': `attachment; filename="${name}"` },
    }),
};
