import { CSRF_HEADER, PullwrightError, rawRoutes } from '../../../contract/index.js';
import { mayBeForged, sessionOf } from '../authenticate.js';
import type { ApiParts, Handlers } from '../types.js';
import type { Visit } from '../visit.js';

/** Another site must not sign a browser out, or in as someone else. */
function refuseForgery({ request }: Visit): void {
  if (!mayBeForged(request)) return;
  throw new PullwrightError('forbidden', `This request may come from another site; add the header ${CSRF_HEADER}: 1.`);
}

export function authHandlers({ access, connections }: ApiParts) {
  async function endSession({ request }: Visit) {
    const session = sessionOf(request);
    if (session) await access.sessions.end(session);
  }

  return {
    async getSession(_, { memberId, permissions }) {
      return {
        member: memberId ? await access.members.get(memberId) : null,
        permissions: [...permissions],
        signInMethods: (await connections.withSignIn()).map(({ forge }) => ({
          forge,
          url: rawRoutes.startSignIn.path.replace(':forge', forge),
        })),
      };
    },

    describeLink: ({ code }, _, visit) => access.limitFailures(visit.client, () => access.links.describe(code)),
    async redeemLink({ code }, _, visit) {
      refuseForgery(visit);
      const { member, secret } = await access.limitFailures(visit.client, () => access.links.redeem(code));
      await endSession(visit);
      visit.setSession(secret);
      return member;
    },

    async signOut(_input, _caller, visit) {
      refuseForgery(visit);
      await endSession(visit);
      visit.setSession(null);
      return {};
    },

    listTokens: async (_, { memberId }) => ({ tokens: await access.tokens.list(memberId) }),

    createToken: (wanted, caller) => access.tokens.create(caller, wanted),

    async revokeToken({ id }, { memberId }) {
      await access.tokens.revoke(memberId, id);
      return {};
    },
  } satisfies Partial<Handlers>;
}
