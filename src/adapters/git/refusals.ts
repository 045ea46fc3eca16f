import { PullwrightError } from '../../contract/index.js';

/** What must be different for the next push to be taken: the change's files, its commit, or only the forge. */
type Cure = 'files' | 'commit' | 'forge';

export class PushRefused extends PullwrightError {
  constructor(
    message: string,
    readonly cure: Cure,
    /** The server's own words. */
    readonly reason: string,
  ) {
    super('push_rejected', message);
  }
}

/** The first that matches applies. Servers give no code for these, so their words are all there is to go by. */
const KINDS: { pattern: RegExp; cure: Cure; remedy: string }[] = [
  {
    pattern: /refusing to allow .* workflow/,
    cure: 'forge',
    remedy:
      'the change touches .github/workflows/, so grant the "workflows" permission (the "workflow" scope of a classic token)',
  },
  {
    pattern: /User permission denied for writing/,
    cure: 'forge',
    remedy: "give the service's account write access to the repository's contents",
  },
  { pattern: /currently checked out/, cure: 'forge', remedy: 'switch to another branch in the repository' },
  {
    pattern: /quota|LFS budget|repository (has )?exceed|size of this repository|storage limit/i,
    cure: 'forge',
    remedy: "free some of the repository's storage on the forge, or raise its quota",
  },
  {
    pattern:
      /GH001|large files?\b|file size|too (large|big)|larger than|exceeds? (the )?(max|[\d.]+ ?[KMG]i?B)|size must be less|(HTTP|error:) 413/i,
    cure: 'files',
    remedy: 'the change is too large, so its big files must be removed or given to Git LFS in .gitattributes',
  },
  {
    pattern: /GH009|push protection|cannot contain secrets|secrets? detected/i,
    cure: 'files',
    remedy: 'the forge found a secret in the change, which must be taken out',
  },
  {
    pattern: /GH008|LFS objects? (is|are) missing/i,
    cure: 'files',
    remedy: 'a Git LFS pointer has no content, so the file itself must take its place',
  },
  {
    pattern: /protected from changing file|file (path|extension|name).* (restricted|prohibited|blacklisted)/i,
    cure: 'files',
    remedy: 'that file must be left as it is, which protected_paths in .propr/workflow.yml ensures',
  },
  {
    pattern: /signed-off-by|sign-?off|\bDCO\b/i,
    cure: 'commit',
    remedy: 'set "sign_off: true" in .propr/workflow.yml on the base branch',
  },
  {
    pattern: /unverified commit|verified signature|must be signed|unsigned commit/i,
    cure: 'commit',
    remedy: 'set PROPR_SIGNING_KEY to a key of the account whose address is PROPR_GIT_EMAIL',
  },
  {
    pattern: /GH007|(author|committer)('s)? e-?mail|Author '.*' is not a member|cannot push commits for/i,
    cure: 'commit',
    remedy: 'set PROPR_GIT_EMAIL to an address that the forge accepts',
  },
  {
    pattern: /commit message/i,
    cure: 'forge',
    remedy: "exempt the service's account from the rule on commit messages",
  },
  {
    pattern: /archived|mirror repository|is read-only/i,
    cure: 'forge',
    remedy: 'the repository is read-only, so unarchive it or use the one that it mirrors',
  },
  {
    pattern: /branch name|creations being restricted/i,
    cure: 'forge',
    remedy: "let the service's account create branches of this name",
  },
  {
    pattern: /GH006|protected branch|through a pull request/i,
    cure: 'forge',
    remedy: "let the service's account push to this branch, or narrow the pattern that protects it",
  },
];

/** A name that the agent or the author chose must not decide the kind. */
const kindOf = (branch: string, said: string) => KINDS.find(({ pattern }) => pattern.test(said.replaceAll(branch, '')));

export const isKnownRefusal = (branch: string, said: string) => kindOf(branch, said) !== undefined;

/** `said` is all that the server said, `reason` the part of it to show, and `otherwise` the remedy for an unknown kind. */
export function pushRefused(
  branch: string,
  reason: string,
  { said = reason, otherwise = "check the branch's rules and the server's hooks" } = {},
): PushRefused {
  const { cure, remedy } = kindOf(branch, said) ?? { cure: 'forge', remedy: otherwise };
  const next = cure === 'files' ? 'a retry has the agent do that' : 'then retry the task';
  return new PushRefused(`The push to ${branch} was refused (${reason}); ${remedy}; ${next}.`, cure, reason);
}
