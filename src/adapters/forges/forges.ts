import { hasCode, PullwrightError } from '../../contract/index.js';
import type { Adapter, ForgeContext } from './adapter.js';
import { registry } from './registry.js';
import { hubWebhooks } from './rest/webhooks.js';
import { isAddress, refuseCredentials } from './sources.js';
import type { Forges, RepositoryAddress } from './types.js';

export type ForgeRegistry = Record<string, (context: ForgeContext) => Adapter>;

export function createForges(context: ForgeContext, more: ForgeRegistry = {}): Forges {
  const kinds = Object.entries({ ...registry, ...more });
  const adapters = new Map<string, Adapter>(kinds.map(([kind, create]) => [kind, create(context)]));

  function adapter(forge: string): Adapter {
    const found = adapters.get(forge);
    if (found) return found;
    const known = [...adapters.keys()].join(', ');
    throw new PullwrightError('invalid_input', `There is no forge called "${forge}"; use one of ${known}.`);
  }

  function addresses(source: string, forges = [...adapters.keys()]): RepositoryAddress[] {
    refuseCredentials(source.trim());
    return forges.flatMap((forge) => {
      const name = adapter(forge).nameOf(source.trim());
      return name ? { forge, name } : [];
    });
  }

  const reach = async ({ forge, name }: RepositoryAddress) => ({ forge, name: await adapter(forge).locate(name) });

  /** `owner/name` can be on several forges, or a folder. */
  async function reachOnlyOne(source: string, candidates: RepositoryAddress[]): Promise<RepositoryAddress> {
    const outcomes = await Promise.allSettled(candidates.map(reach));
    const found = outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : []));
    const failures = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
    if (found.length > 1) {
      const forges = found.map(({ forge }) => forge).join(' and ');
      throw new PullwrightError('invalid_input', `${source} is on ${forges}; give its full address, or --forge.`);
    }
    if (found[0]) return found[0];
    throw failures.find((failure) => !hasCode(failure, 'forge_not_found')) ?? failures[0];
  }

  return {
    addresses,
    async locate(source, forge) {
      const candidates = addresses(source, forge ? [forge.trim().toLowerCase()] : undefined);
      if (candidates.length === 0) throw unknownSource(source.trim());
      const usable = candidates.filter((candidate) => adapter(candidate.forge).configured);
      return reachOnlyOne(source.trim(), usable.length > 0 ? usable : candidates);
    },
    open: ({ forge, name }) => adapter(forge).open(name),
    signIn(forge, client) {
      const signIn = adapter(forge).signIn?.(client);
      if (signIn) return signIn;
      throw new PullwrightError('invalid_config', `The forge "${forge}" has no accounts; sign in with another.`);
    },
    readWebhook(secret, headers, body) {
      const [forge, sender] = [...adapters].find(([, each]) => each.webhooks?.isSender(headers)) ?? [];
      // A delivery of no known sender is still refused unless it is signed.
      const hint = (sender?.webhooks ?? hubWebhooks([])).read(secret, headers, body);
      return forge && hint ? { repository: { forge, name: hint.name }, about: hint.about } : null;
    },
    async diagnose() {
      const configured = [...adapters.values()].filter((each) => each.configured);
      return (await Promise.all(configured.map((each) => each.diagnose()))).flat();
    },
  };
}

function unknownSource(source: string): PullwrightError {
  const message = isAddress(source)
    ? `${source} is not a repository on a configured forge; check the address, and set GITEA_URL and GITEA_TOKEN for Gitea or Forgejo, GITLAB_URL and GITLAB_TOKEN for GitLab, or GITHUB_API_URL for GitHub Enterprise.`
    : `"${source}" is not a repository of a configured forge; give a repository's address, owner/name or a folder, and for Gitea or Forgejo set GITEA_URL and GITEA_TOKEN, or for GitLab GITLAB_URL and GITLAB_TOKEN.`;
  return new PullwrightError('invalid_input', message);
}
