import { createHash } from 'node:crypto';
import type { Context } from 'hono';
import { getCookie } from 'hono/cookie';
import { hasCode, PullwrightError, type signInFailures } from '../../../contract/index.js';
import { callbackUrl, randomSecret } from '../../../domain/access/index.js';
import { sessionOf } from '../authenticate.js';
import type { ApiParts, RawHandlers } from '../types.js';
import type { Visit } from '../visit.js';

const FLOW_COOKIE = 'pullwright_sign_in';
const FLOW_LIFETIME_MS = 10 * 60_000;

/** Only a page of ours: a browser reads `//host` and `/\host` as another site. */
const ownPage = (path: string | null | undefined) => (path && /^\/(?![/\\])[!-~]{0,1000}$/.test(path) ? path : '/');

/** The flow's state and PKCE verifier live in a cookie, which ties it to one browser and to no process. */
export function oauthHandlers({ access, connections, logger }: ApiParts) {
  async function provider(context: Context, visit: Visit) {
    const { forge, url, client } =
      (await connections.withSignIn()).find((each) => each.forge === context.req.param('forge')) ?? {};
    if (!forge || !url || !client) {
      throw new PullwrightError('not_found', 'Sign-in through this forge is not set up; use a one-time link.');
    }
    const redirectUri = callbackUrl(visit.origin, forge);
    return { forge, url, signIn: connections.forges.signIn(forge, { ...client, redirectUri }) };
  }

  return {
    async startSignIn(context, _, { visit }) {
      const { forge, signIn } = await provider(context, visit);
      const next = ownPage(context.req.query('next'));
      // The cookie must be set under the name that the forge returns to. A proxy may hide that name, so only once.
      if (!visit.isAtOrigin && !context.req.query('moved')) {
        return context.redirect(`${visit.origin}${context.req.path}?${new URLSearchParams({ next, moved: '1' })}`);
      }
      const [state, verifier] = [randomSecret(), randomSecret()];
      visit.setCookie(FLOW_COOKIE, String(new URLSearchParams({ forge, state, verifier, next })), FLOW_LIFETIME_MS);
      const codeChallenge = createHash('sha256').update(verifier).digest('base64url');
      return context.redirect(signIn.authorizeUrl({ state, codeChallenge }));
    },

    async finishSignIn(context, _, { visit }) {
      const { forge, url, signIn } = await provider(context, visit);
      const fail = (failure: keyof typeof signInFailures) => context.redirect(`/sign-in?error=${failure}`);
      const flow = new URLSearchParams(getCookie(context, FLOW_COOKIE));
      const { code, state } = context.req.query();
      visit.setCookie(FLOW_COOKIE, null, 0);
      if (!state || state !== flow.get('state') || forge !== flow.get('forge')) return fail('expired');
      if (!code) return fail('refused');
      try {
        const { secret } = await access.limitFailures(visit.client, async () => {
          const { id, login } = await signIn.identify({ code, codeVerifier: flow.get('verifier') ?? '' });
          // Only the member's own session links an account: a token or another's link must not become a lasting way in.
          const signedIn = await access.sessions.holder(sessionOf(visit.request) ?? '');
          return access.signInAs(
            { forge, url, id, login },
            signedIn?.sources.length === 0 ? signedIn.member.id : undefined,
          );
        });
        visit.setSession(secret);
        return context.redirect(ownPage(flow.get('next')));
      } catch (error) {
        if (!(error instanceof PullwrightError) || error.code === 'rate_limited') throw error;
        logger.warn({ forge, reason: error.message }, 'A sign-in failed');
        return fail(hasCode(error, 'forbidden') ? 'not_a_member' : 'refused');
      }
    },
  } satisfies Partial<RawHandlers>;
}
