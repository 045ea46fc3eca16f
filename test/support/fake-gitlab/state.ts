import { randomBytes } from 'node:crypto';
import { Repo } from '../fake-github/state.js';

export class Refused extends Error {
  constructor(
    readonly status: number,
    readonly body: object,
  ) {
    super(JSON.stringify(body));
  }
}

export function refuse(status: number, message: unknown): never {
  throw new Refused(status, { message });
}

export const found = (thing) => thing ?? refuse(404, '404 Not found');
export const now = () => new Date().toISOString();
export const ROLES = { read: 20, write: 30, admin: 40 };

const QUICK_ACTION = /^\/(?:close|reopen|merge|approve|label|assign|title|lock|shrug)(?: .*)?$/gim;
const TOUCH_INTERVAL_MS = 60_000;
const DRAFT = /^(?:draft:|\[draft\]|\(draft\))/i;

/** One project. Tests may read and set any field. The git repository and `access` are those of `Repo`. */
export class Project extends Repo {
  requests = [];
  pipelines = [];
  protectedBranches = [];
  uploads = new Map();
  /** Laid over the project as the API shows it. */
  settings = {};
  /** What was run, by whom. The commands have no other effect here. */
  quickActions = [];

  get webUrl() {
    return `${this.site}/${this.fullName}`;
  }

  role({ login }) {
    return ROLES[this.access[login]] ?? 0;
  }

  thread(kind: string, iid) {
    return found((kind === 'issues' ? this.issues : this.requests)[Number(iid) - 1]);
  }

  /** Like the oldest releases, it spares no code block. */
  withoutCommands(user, text = '') {
    const run = (command: string) => {
      this.quickActions.push({ by: user.login, command });
      return '';
    };
    return text.replaceAll('\r', '').replace(QUICK_ACTION, run).trimEnd();
  }

  open(kind: string, author, { title, description, labels = '', ...rest }) {
    const all = kind === 'issues' ? this.issues : this.requests;
    const times = { created_at: now(), updated_at: now() };
    const lists = { labels: [], labelEvents: [], notes: [], assignees: [], reviewers: [], versions: [] };
    const thread = {
      kind,
      id: this.nextId(),
      iid: all.length + 1,
      state: 'opened',
      author,
      ...times,
      ...lists,
      ...rest,
    };
    all.push(Object.assign(thread, { title, description: this.withoutCommands(author, description) || null }));
    this.update(thread, author, { add_labels: labels });
    return thread;
  }

  update(thread, user, changes) {
    const { title, description, add_labels = '', remove_labels = '', state_event } = changes;
    if (title?.length > 255) refuse(400, { title: ['is too long (maximum is 255 characters)'] });
    if (title !== undefined && title !== thread.title) {
      this.record(
        thread,
        user,
        `<p>changed title from <code class="idiff">${thread.title}</code> to <code class="idiff">${title}</code></p>`,
      );
      thread.title = title;
    }
    if (description !== undefined && description !== thread.description) {
      const ticked = [...description.matchAll(/^- \[x\] (.+)/gm)].find(([, item]) =>
        thread.description?.includes(`- [ ] ${item}`),
      );
      thread.description = this.withoutCommands(user, description);
      const note = ticked ? `marked the checklist item **${ticked[1]}** as completed` : 'changed the description';
      this.record(thread, user, note);
    }
    for (const [action, names] of Object.entries({ add: add_labels, remove: remove_labels })) {
      for (const name of names.split(',').filter(Boolean)) {
        if (thread.labels.includes(name) === (action === 'add')) continue;
        thread.labels =
          action === 'add' ? [...thread.labels, name].sort() : thread.labels.filter((each) => each !== name);
        const label = this.labels.find((each) => each.name === name) ?? this.createLabel({ name });
        thread.labelEvents.push({ id: this.nextId(), action, label, user, created_at: now() });
      }
    }
    if (state_event) thread.state = state_event === 'close' ? 'closed' : 'opened';
    thread.updated_at = now();
    return thread;
  }

  /** Names that differ in letter case are different labels. */
  createLabel({ name, color = '#6699cc', description = null }) {
    if (this.labels.some((label) => label.name === name)) refuse(409, 'Label already exists');
    if (!/^#[0-9a-f]{6}$/i.test(color)) refuse(400, { color: ['must be a valid color code'] });
    this.labels.push({ id: this.nextId(), name, color, description });
    return this.labels.at(-1);
  }

  record(thread, author, body: string) {
    return this.addNote(thread, author, body, { system: true });
  }

  addNote(thread, author, text: string, more = {}) {
    const body = more.system ? text : this.withoutCommands(author, text);
    const times = { created_at: now(), updated_at: now() };
    const discussion = randomBytes(20).toString('hex');
    const note = { id: this.nextId(), body, author, system: false, discussion, reacted: [], ...times, ...more };
    thread.notes.push(note);
    this.comments.push(note);
    if (Date.now() - Date.parse(thread.updated_at) > TOUCH_INTERVAL_MS) thread.updated_at = now();
    return note;
  }

  openRequest(author, fields) {
    const { source_branch: source, target_branch: target } = fields;
    if (!this.head(source) || !this.head(target)) refuse(400, { source_branch: ['does not exist'] });
    const rival = this.requests.find(
      (each) => each.state === 'opened' && each.source_branch === source && each.target_branch === target,
    );
    if (rival) refuse(409, [`Another open merge request already exists for this source branch: !${rival.iid}`]);
    return this.refreshed(this.open('merge_requests', author, { ...fields, approvers: [] }));
  }

  /** Takes note of a push. */
  refreshed(request) {
    const head = request.state === 'opened' && this.head(request.source_branch);
    if (!head || head === request.sha) return request;
    const start = this.head(request.target_branch);
    const commits = { head_commit_sha: head, start_commit_sha: start };
    const base_commit_sha = this.git(['merge-base', start, head]).trim();
    request.versions.unshift({ id: this.nextId(), ...commits, base_commit_sha, created_at: now() });
    return Object.assign(request, { sha: head, updated_at: now() });
  }

  diffs({ base_commit_sha, head_commit_sha }) {
    const files = this.git(['diff', '--no-renames', base_commit_sha, head_commit_sha]).split(/^diff --git /m);
    return files.slice(1).map((text) => {
      const path = /^a\/(.*) b\//.exec(text)[1];
      const kinds = {
        new_file: /^new file/m.test(text),
        deleted_file: /^deleted file/m.test(text),
        renamed_file: false,
      };
      return { old_path: path, new_path: path, ...kinds, diff: text.slice(text.indexOf('\n@@') + 1) };
    });
  }

  private mergedTrees = new Map();

  /** Null for a conflict. */
  mergedTree(request) {
    const commits = [this.head(request.target_branch), request.sha];
    const key = commits.join();
    if (!this.mergedTrees.has(key)) this.mergedTrees.set(key, this.tryGit('merge-tree', '--write-tree', ...commits));
    return this.mergedTrees.get(key)?.trim() ?? null;
  }

  isDraft(request) {
    return DRAFT.test(request.title);
  }

  mergeStatus(request) {
    if (request.state !== 'opened') return 'not_open';
    if (this.isDraft(request)) return 'draft_status';
    if (request.approvers.length < (this.protection[request.target_branch]?.requiredReviews ?? 0))
      return 'not_approved';
    return this.mergedTree(request) ? 'mergeable' : 'conflict';
  }

  merge(request, squash: boolean) {
    const parents = [this.head(request.target_branch), ...(squash ? [] : [request.sha])].flatMap((sha) => ['-p', sha]);
    const commit = this.git(['commit-tree', ...parents, '-m', request.title, this.mergedTree(request)]).trim();
    this.git(['update-ref', `refs/heads/${request.target_branch}`, commit]);
    return Object.assign(request, { state: 'merged', merged_at: now(), updated_at: now() });
  }

  /** As GitLab, it wants both numbers of an unchanged line, and only the new one of an added line. */
  checkPosition(request, { head_sha, base_sha, new_path, new_line, old_line }) {
    const version = request.versions.find((each) => each.head_commit_sha === head_sha);
    const file =
      version?.base_commit_sha === base_sha && this.diffs(version).find((each) => each.new_path === new_path);
    const lineOf = (sha: string, line: number) => this.tryGit('show', `${sha}:${new_path}`)?.split('\n')[line - 1];
    const text = file ? lineOf(head_sha, new_line) : undefined;
    const fits =
      text !== undefined && (old_line ? lineOf(base_sha, old_line) === text : file.diff.includes(`\n+${text}\n`));
    if (!fits) refuse(400, '400 Bad request - Note {:line_code=>["can\'t be blank", "must be a valid line code"]}');
  }
}
