import { type AutomationDefinition, PullwrightError, type RunPhase } from '../../contract/index.js';
import type { Routing } from '../../domain/agent-accounts/index.js';
import type { AutomationParts } from './types.js';

/** What must hold when a definition is saved, and again before each phase. */
export async function checkUse(parts: AutomationParts, ownerId: string, definition: AutomationDefinition) {
  const repositories = [];
  for (const id of definition.repositories) {
    await requireAccess(parts, ownerId, id);
    const repository = await parts.repos.get(id);
    if (!repository.watched) {
      const remedy = 'take it out of the automation, or add it again';
      throw new PullwrightError('not_found', `${repository.name} is no longer watched; ${remedy}.`);
    }
    repositories.push(repository);
  }
  // A run has one agent, so the repositories' default holds where they all have the same.
  const [usual, ...others] = repositories.map(({ defaultAgent }) => defaultAgent);
  const isShared = others.every((other) => other?.agent === usual?.agent && other?.model === usual?.model);
  const routing = await parts.accounts.route(definition, isShared ? usual : null);
  if (definition.autonomy !== 'dry_run' || definition.capabilities.includes('propr_mcp')) {
    await requireTools(parts, routing);
  }
  return { repositories, routing };
}

export async function requireAccess({ access }: AutomationParts, ownerId: string, repositoryId: string) {
  if (await access.mayUse(ownerId, repositoryId)) return;
  throw new PullwrightError(
    'forbidden',
    "The automation's owner may no longer use one of its repositories; take it out, or ask an administrator.",
  );
}

export async function requireTools({ accounts }: AutomationParts, routing: Routing): Promise<void> {
  if (await accounts.takesExtensions(routing)) return;
  throw new PullwrightError(
    'invalid_input',
    `${routing.agent} cannot use the service's tools; choose a Claude or Codex agent, or dry_run without propr_mcp.`,
  );
}

/** A report phase never gets write servers. */
export function profileRequest(memberId: string, definition: AutomationDefinition, phase: RunPhase) {
  const { extensionProfile: selection, allowExtensionWrites } = definition;
  return selection && { selection, memberId, allowWrite: phase === 'action' && allowExtensionWrites };
}
