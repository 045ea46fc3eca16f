import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { createClient, OWNER_ID } from '../../../src/contract/index.js';
import { startApi, type TestApi } from '../../support/api.js';
import { Browser } from '../../support/http.js';

const DAY_MS = 86_400_000;
let api: TestApi;
beforeAll(async () => {
  api = await startApi();
});
afterAll(() => api.stop());

const clientOf = ({ secret }: { secret: string }) => createClient({ url: api.url, token: secret });
const works = (token: { secret: string }) =>
  clientOf(token)
    .listTasks({})
    .then(
      () => true,
      () => false,
    );

async function signIn({ url }: { url: string }) {
  const browser = new Browser(api.url);
  await browser.redeem(url);
  const { body: token } = await browser.call('POST', '/api/tokens', { name: 'from the browser' });
  return { browser, token };
}

/** All that a one-day token of the owner's can make, directly or not. */
async function family() {
  const parent = await api.owner.createToken({ name: 'parent', expiresInDays: 1 });
  const child = await clientOf(parent).createToken({ name: 'child' });
  const grandchild = await clientOf(child).createToken({ name: 'grandchild', expiresInDays: 90 });
  const invitation = await clientOf(child).createInvitation({ name: 'Me again', role: 'administrator' });
  const { browser, token } = await signIn(await clientOf(child).createSignInLink({ id: OWNER_ID }));
  return { parent, invitation, browser, tokens: [child, grandchild, token] };
}

test.each(['expires', 'is revoked'])('what a token made ends when that token %s', async (how) => {
  const bystander = await api.owner.createToken({ name: 'bystander' });
  const { parent, invitation, browser, tokens } = await family();
  expect(await Promise.all(tokens.map(works))).toEqual([true, true, true]);
  for (const { expiresAt } of [...tokens, invitation]) expect(expiresAt).toBe(parent.expiresAt);

  if (how === 'expires') {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + DAY_MS + 1000 });
    onTestFinished(() => void vi.useRealTimers());
  } else await api.owner.revokeToken({ id: parent.id });

  expect(await Promise.all(tokens.map(works))).toEqual([false, false, false]);
  expect(await browser.member()).toBeNull();
  expect((await new Browser(api.url).redeem(invitation.url)).status).toBe(401);
  expect(await works(bystander)).toBe(true);
});

test('a request that was admitted before its token was revoked makes no token', async () => {
  const { id } = await api.owner.createToken({ name: 'parent' });
  await api.owner.revokeToken({ id });
  const late = api.instance.access.tokens.create({ memberId: OWNER_ID, sources: [id] }, { name: 'x', readOnly: false });
  await expect(late).rejects.toMatchObject({ code: 'unauthenticated' });
});

test.each(['demoted', 'removed'])(
  'an administrator who is %s no longer acts as those whose links they used',
  async (how) => {
    const [eve, ada, bob] = [
      await api.invite({ role: 'administrator' }),
      await api.invite({ role: 'administrator' }),
      await api.invite({ role: 'administrator' }),
    ];
    const asAda = await signIn(await eve.client.createSignInLink({ id: ada.id }));
    const asBob = await signIn(await clientOf(asAda.token).createSignInLink({ id: bob.id }));
    expect(await asBob.browser.member()).toMatchObject({ id: bob.id });

    if (how === 'demoted') await api.owner.updateMember({ id: eve.id, role: 'member' });
    else await api.owner.removeMember({ id: eve.id });

    for (const { browser, token } of [asAda, asBob]) {
      expect([await browser.member(), await works(token)]).toEqual([null, false]);
    }
    expect(await ada.browser.member()).toMatchObject({ id: ada.id });
    expect(await works({ secret: bob.token })).toBe(true);
  },
);

test("a token that was made in a member's own session outlasts the session", async () => {
  const { browser, token } = await api.invite();
  await browser.call('POST', '/api/auth/sign-out');
  expect(await works({ secret: token })).toBe(true);
});
