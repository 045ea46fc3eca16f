import type { Finding } from '../../../contract/index.js';
import { repositoryProblems } from '../rest/hosted.js';
import type { Scope } from '../rest/scope.js';
import type { WireRepository } from '../rest/wire.js';
import type { Installation } from './credentials.js';

type Found = Omit<Finding, 'subject'>[];

const NEEDED = ['contents', 'issues', 'pull_requests', 'statuses'];
const NO_WORKFLOWS = 'A change under .github/workflows/ cannot be pushed.';

function appGaps(granted: Record<string, string | undefined>): Found {
  const grant = (name: string, level: string) =>
    `Give the App the permission ${name}: ${level}, and accept it on the installation.`;
  const found: Found = NEEDED.filter((name) => granted[name] !== 'write').map((name) => ({
    status: 'problem',
    detail: `The App may not write ${name}.`,
    remedy: grant(name, 'write'),
  }));
  if (!granted.workflows) found.push({ status: 'warning', detail: NO_WORKFLOWS, remedy: grant('workflows', 'write') });
  for (const name of ['checks', 'actions'].filter((each) => !granted[each])) {
    found.push({
      status: 'warning',
      detail: `The App cannot read ${name}, so it misses failed CI.`,
      remedy: grant(name, 'read'),
    });
  }
  return found;
}

/** Only a classic token tells its scopes. */
function tokenGaps(header: string | number | undefined): Found {
  if (header === undefined) {
    const detail = 'GitHub does not tell what a fine-grained token may do.';
    return [
      {
        status: 'warning',
        detail,
        remedy: `Check that GH_TOKEN may write ${NEEDED.join(', ')} and workflows, and read actions; \`pullwright doctor --live\` tries it.`,
      },
    ];
  }
  const scopes = String(header).split(/,\s*/);
  if (!scopes.includes('repo') && !scopes.includes('public_repo')) {
    return [{ status: 'problem', detail: 'The token may not write.', remedy: 'Give GH_TOKEN the scope repo.' }];
  }
  if (scopes.includes('workflow')) return [];
  return [{ status: 'warning', detail: NO_WORKFLOWS, remedy: 'Give GH_TOKEN the scope workflow.' }];
}

export async function diagnoseRepository(scope: Scope, app: Installation | null): Promise<Found> {
  const { data, headers } = await scope.api.exchange('GET /repos/{owner}/{repo}', {
    owner: scope.owner,
    repo: scope.repo,
  });
  const repository = data as WireRepository;
  if (app && !(await app.covers(scope.owner, scope.repo))) {
    const remedy = "Add it to the installation's repositories, or set GH_INSTALLATION_ID to that of its owner.";
    return [{ status: 'problem', detail: 'The App is not installed on this repository.', remedy }];
  }
  const found = [
    // An App's rights are its permissions; the repository's own field does not reflect them.
    ...repositoryProblems(repository, app !== null || Boolean(repository.permissions?.push)),
    ...(app ? appGaps(await app.permissions()) : tokenGaps(headers['x-oauth-scopes'])),
  ];
  if (found.some(({ status }) => status === 'problem')) return found;
  return [{ status: 'ok', detail: 'The account can push, label and open pull requests.' }, ...found];
}
