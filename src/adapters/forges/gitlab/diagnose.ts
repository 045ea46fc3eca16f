import type { Finding } from '../../../contract/index.js';
import type { User } from '../../trackers/index.js';
import type { Api } from '../rest/api.js';
import { tolerate } from '../rest/failures.js';
import { findings } from '../rest/hosted.js';
import { DEVELOPER, type Project } from './project.js';

const EXPIRY_NOTICE_MS = 14 * 86_400_000;

/** Personal, project and group tokens all tell their scopes here. */
export function diagnoseToken(connected: () => { api: Api; url: string; self(): Promise<User> }): Promise<Finding[]> {
  return findings('GitLab', async () => {
    const { api, url, self } = connected();
    const detail = `Signed in to ${url} as ${(await self()).login}.`;
    const token = await api
      .get<{ scopes: string[]; expires_at: string | null }>('/personal_access_tokens/self')
      .catch(tolerate(400, 403, 404));
    if (token && !token.scopes.includes('api'))
      return [{ status: 'problem', detail: 'GITLAB_TOKEN lacks the scope api.', remedy: 'Make a token that has it.' }];
    if (!token?.expires_at || Date.parse(token.expires_at) - Date.now() > EXPIRY_NOTICE_MS)
      return [{ status: 'ok', detail }];
    const remedy = 'Rotate it on GitLab, and connect with the new one.';
    return [{ status: 'warning', detail: `${detail} GITLAB_TOKEN expires on ${token.expires_at}.`, remedy }];
  });
}

export function diagnoseProject(project: Project): Promise<Finding[]> {
  return findings(project.name, async () => {
    const settings = await project.settings();
    const role = await project.roleOf(await project.self());
    const remedy = 'Turn them on in its settings.';
    const problems = [
      role < DEVELOPER && { detail: 'The token cannot push.', remedy: 'Give it the Developer role, or a higher one.' },
      settings.archived && { detail: 'The project is archived.', remedy: 'Unarchive it in its settings.' },
      settings.issues_access_level === 'disabled' && { detail: 'Issues are off.', remedy },
      settings.merge_requests_access_level === 'disabled' && { detail: 'Merge requests are off.', remedy },
    ].flatMap((problem) => (problem ? { status: 'problem' as const, ...problem } : []));
    if (problems.length > 0) return problems;
    return [{ status: 'ok', detail: 'The token can push, label and open merge requests.' }];
  });
}
