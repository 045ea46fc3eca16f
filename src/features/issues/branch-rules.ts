import { authorEmailFor, type Git, gitVariables } from '../../adapters/git/index.js';
import type { Finding, Repository } from '../../contract/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { branchName } from '../../engine/reports/index.js';
import type { Environment } from '../../platform/config/index.js';

/** The forge's rules that would stop a task's push, or its merge into the default branch. */
export async function diagnoseBranchRules(
  { environment, repos, git }: { environment: Environment; repos: Repos; git: Git },
  repository: Repository,
): Promise<Finding[]> {
  const { pullRequests, remote } = repos.forge(repository);
  if (!pullRequests) return [];
  const identity = environment.read(gitVariables);
  const [key, authorEmail] = [identity.PROPR_SIGNING_KEY, await authorEmailFor(identity, remote)];
  const baseBranch = await git.mirror(repository.id, remote).defaultBranch();
  const sample = { id: '', agent: null, model: 'model', title: 'title', createdAt: new Date().toISOString() };
  const findings: Finding[] = [];
  // Branches for issues and for submissions are named differently.
  for (const issueKey of ['1', null]) {
    const headBranch = branchName({ ...sample, issueKey });
    findings.push(...(await pullRequests.brokenRules({ headBranch, baseBranch, signed: Boolean(key), authorEmail })));
  }
  const distinct = new Map(findings.map((finding) => [`${finding.subject} ${finding.detail}`, finding]));
  return [...distinct.values()].map((finding) => ({ ...finding, subject: `${repository.name}, ${finding.subject}` }));
}
