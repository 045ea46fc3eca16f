import { readPage } from '../../../platform/database/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function memberHandlers({ access: { members, links, audit }, repos }: ApiParts) {
  /** An id may be that of a removed repository, which a member keeps for its old tasks. */
  async function idsOf(references: string[], kept: string[] = []): Promise<string[]> {
    return Promise.all(references.map(async (each) => (kept.includes(each) ? each : (await repos.find(each)).id)));
  }

  return {
    listMembers: async () => ({ members: await members.list() }),

    async updateMember({ id, repositories, ...changes }) {
      const { repositoryIds } = await members.get(id);
      return members.update(id, {
        ...changes,
        repositoryIds: repositories && (await idsOf(repositories, repositoryIds)),
      });
    },

    async removeMember({ id }) {
      await members.remove(id);
      return {};
    },

    createSignInLink: ({ id }, caller, { origin }) => links.signInLink(caller, id, origin),

    listInvitations: async () => ({ invitations: await links.invitations() }),

    async createInvitation({ name, role, repositories }, caller, { origin }) {
      return links.invite(caller, { name, role, repositoryIds: await idsOf(repositories) }, origin);
    },

    async revokeInvitation({ id }) {
      await links.revokeInvitation(id);
      return {};
    },

    async listAuditEvents({ before, limit }) {
      const page = await readPage(limit, (limit) => audit.list(limit, before));
      return { events: page.rows, next: page.next };
    },
  } satisfies Partial<Handlers>;
}
