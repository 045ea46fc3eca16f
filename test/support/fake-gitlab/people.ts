import { repositoryHelpers } from '../fake-github/repository.js';
import type { Project } from './state.js';
import { showThread } from './views.js';

const VERDICTS = { APPROVE: 'approved this merge request', REQUEST_CHANGES: 'requested changes' };

/** What people do to a project, under the names that the other forges' helpers use. A number alone is an issue's. */
export function projectHelpers(state: Project, maintainer) {
  const { fullName, url, commit, readFile, branches } = repositoryHelpers(state, maintainer);
  const issue = (iid) => state.thread('issues', iid);
  const request = (iid) => state.refreshed(state.thread('merge_requests', iid));
  const said = ({ notes }) => notes.filter(({ system }) => !system);
  return {
    ...{ state, fullName, url, commit, readFile, branches },
    createIssue: async ({ title = 'Do something', body = '', labels = [], as = maintainer, ...rest } = {}) => {
      const created = state.open('issues', as, { title, description: body, ...rest });
      return state.update(created, maintainer, { add_labels: labels.join() }).iid;
    },
    editIssue: async (iid, { title, body }, as = maintainer) =>
      state.update(issue(iid), as, { title, description: body }),
    label: async (iid, name, as = maintainer) => state.update(issue(iid), as, { add_labels: name }),
    unlabel: async (iid, name) => state.update(issue(iid), maintainer, { remove_labels: name }),
    labels: async (iid) => issue(iid).labels,
    close: async (iid) => state.update(issue(iid), maintainer, { state_event: 'close' }),
    comment: async (iid, body, as = maintainer, more = {}) => state.addNote(issue(iid), as, body, more),
    comments: async (iid) => said(issue(iid)),
    async assign(iid, assignee) {
      issue(iid).assignees = [assignee];
      state.record(issue(iid), maintainer, `assigned to @${assignee.login}`);
    },

    createPull: async (head: string, more = {}) =>
      state.openRequest(maintainer, { title: head, source_branch: head, target_branch: 'main', ...more }).iid,
    pulls: async () => state.requests.map((each) => showThread(state, each)),
    labelPull: async (iid, name) => state.update(request(iid), maintainer, { add_labels: name }),
    closePull: async (iid) => state.update(request(iid), maintainer, { state_event: 'close' }),
    commentOnPull: async (iid, body, as = maintainer) => state.addNote(request(iid), as, body),
    pullComments: async (iid) => said(request(iid)),
    reviewers: (iid) => request(iid).reviewers.map(({ login }) => login),
    /** As "Submit review" does it: the notes on lines, the summary, then the verdict. */
    async review(iid, { event, body = '', comments = [] }, as = maintainer) {
      const reviewed = request(iid);
      const [{ base_commit_sha: base_sha, start_commit_sha: start_sha }] = reviewed.versions;
      for (const { path, line, body: text } of comments) {
        const place = { old_path: path, new_path: path, old_line: null, new_line: line };
        const position = { position_type: 'text', base_sha, start_sha, head_sha: reviewed.sha, ...place };
        state.addNote(reviewed, as, text, { position });
      }
      if (body) state.addNote(reviewed, as, body);
      if (event === 'APPROVE') reviewed.approvers.push(as);
      if (VERDICTS[event]) state.record(reviewed, as, VERDICTS[event]);
    },
    /** With `sourceSha`, it is a pipeline for merged results. A job with `bridge` waits for a child pipeline, unseen. */
    addPipeline({ jobs = [], ...pipeline }) {
      const { ref = pipeline.sourceSha ? 'refs/merge-requests/1/merge' : 'work' } = pipeline;
      const source = ref.startsWith('refs/') ? 'merge_request_event' : 'push';
      const numbered = jobs.map((job) => ({ id: state.nextId(), ref, allow_failure: false, ...job }));
      state.pipelines.push({ id: state.nextId(), ref, source, ...pipeline, jobs: numbered });
    },
    /** The stand-in sends none by itself. */
    deliverWebhook(target: string, secret: string, payload: object) {
      const headers = { 'content-type': 'application/json', 'x-gitlab-event': 'Hook', 'x-gitlab-token': secret };
      const body = JSON.stringify({ ...payload, project: { id: state.id, path_with_namespace: state.fullName } });
      return fetch(target, { method: 'POST', headers, body });
    },
  };
}
