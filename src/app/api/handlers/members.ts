import type { Member } from '../../../contract/index.js';
import { readPage } from '../../../platform/database/index.js';
import { inTurn, requireSeen, revisionOf } from '../revisions.js';
import type { ApiParts, Handlers } from '../types.js';

const revised = (member: Member) => ({
  ...member,
  revision: revisionOf([member.name, member.role, member.repositoryIds.toSorted()]),
});

export function memberHandlers({ db, access: { members, links, audit }, repos }: ApiParts) {
  /** An id may be that of a removed repository, which a member keeps for its old tasks. */
  async function idsOf(references: string[], kept: string[] = []): Promise<string[]> {
    return Promise.all(references.map(async (each) => (kept.includes(each) ? each : (await repos.find(each)).id)));
  }

  return {
    listMembers: async () => ({ members: (await members.list()).map(revised) }),
    updateMember: ({ id, repositories, revision, ...changes }) =>
      inTurn(db, async () => {
        const present = revised(await members.get(id));
        requireSeen('The member', revision, present);
        const repositoryIds = repositories && (await idsOf(repositories, present.repositoryIds));
        return revised(await members.update(id, { ...changes, repositoryIds }));
      }),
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
      const details = JSON.stringify(page.rows.map((event) => event.details));
      const known = [
        ...(await audit.actors()),
        ...(await members.list()),
        ...(await repos.list()),
        ...(await repos.removed()),
      ];
      const names = Object.fromEntries(
        known.filter(({ id }) => details.includes(`"${id}"`)).map(({ id, name }) => [id, name]),
      );
      return { events: page.rows, names, next: page.next };
    },
  } satisfies Partial<Handlers>;
}
