import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PullwrightError } from '../../../src/contract/index.js';
import { attachFiles } from '../../../src/engine/discussion/attachments.js';
import { sourceOf } from '../../../src/engine/discussion/index.js';
import { Material } from '../../../src/engine/pipeline/index.js';
import { askForProposal, readProposal } from '../../../src/engine/reports/index.js';

test.each([
  'Done.\n<commit-message>\nfix: a\n\nBecause.\n</commit-message>\n<pr-title>Fix a</pr-title>',
  'Done.\r\n\r\n  <PR-TITLE> Fix a </PR-TITLE>\r\n<Commit-Message>fix: a\r\nBecause.</Commit-Message>\r\n',
  'Done.\n```text\n<commit-message>fix: a\n\nBecause.</commit-message>\n<pr-title>Fix a</pr-title>\n```',
  'Done.\n<commit-message>fix: a\n\nBecause.</commit-message><pr-title>Fix a</pr-title>',
])('a proposal is read from %j', (answer) => {
  expect(readProposal(answer)).toEqual({
    summary: 'Done.',
    pullSummary: '',
    title: 'Fix a',
    commitMessage: 'fix: a\n\nBecause.',
  });
});

test('an answer with no proposal, an unclosed one or an echo of the prompt proposes nothing', async () => {
  const prompt = await askForProposal({ log: async () => [] }, 'base', { title: true });
  for (const summary of ['Done.', '<pr-title>Never closed', prompt]) {
    expect(readProposal(summary)).toEqual({ summary, pullSummary: '', title: null, commitMessage: null });
  }
});

test('a message cannot close an issue, ping, skip checks or sign for someone', () => {
  const pieces = ['fix', ' ', '\n', '#1', '@bob', '[skip ci]', 'https://x/issues/1', '\nSigned-off-by: A', '\u200b'];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 8 }), (parts) => {
      const message = readProposal(`<commit-message>${parts.join('')}</commit-message>`).commitMessage ?? '';
      expect(message).not.toMatch(/fix\w*\s+#\d|(^|\s)@\w|\[skip|fix\s+https|^Signed-off/m);
    }),
  );
});

test('attachments are fetched once and up to a limit, never from a hidden comment; only an outage stops the task', async () => {
  const tracker = {
    attachmentLinks: (text) => text.match(/\/a\/\w+/g) ?? [],
    async attachment(_number, link) {
      if (link === '/a/big') throw new PullwrightError('too_large', 'Too large.');
      if (link === '/a/down') throw new PullwrightError('forge_unavailable', 'Down.');
      return { contentType: link === '/a/svg' ? 'image/svg+xml' : 'image/jpeg', data: Buffer.from(link) };
    },
  };
  const skipped = [];
  const record = async (_type, { message }) => skipped.push(message);
  const names = async (body: string) => {
    const material = new Material();
    await attachFiles([sourceOf(tracker, '1', [{ body, uploads: ['/a/one'] }])], material, record);
    return material.files.map(({ name }) => name);
  };
  expect(await names('/a/big /a/one <!-- /a/hidden --> /a/svg')).toEqual(['1-one.jpg', '2-svg']);
  expect(skipped).toEqual([expect.stringContaining('Too large')]);
  expect(await names(Array.from({ length: 30 }, (_, index) => `/a/${index}`).join(' '))).toHaveLength(20);
  await expect(names('/a/down')).rejects.toMatchObject({ code: 'forge_unavailable' });
});
