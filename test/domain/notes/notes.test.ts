import { expect, onTestFinished, test } from 'vitest';
import { NOTE_LIMITS } from '../../../src/contract/index.js';
import { startApi } from '../../support/api.js';
import { makeRepository } from '../../support/git.js';

test('notes name their author, refuse a stale edit and too much text, and stay in their repository', async () => {
  const { owner, invite, stop } = await startApi();
  onTestFinished(stop);
  const add = async () => (await owner.addRepository({ source: makeRepository() })).repository.id;
  const [repository, other] = [await add(), await add()];
  const { client: member } = await invite({ repositories: [repository] });

  const note = await member.addNote({ repository, text: '\ufeffPrices are cents.\r\n', paths: ['src/**'] });
  expect(note).toMatchObject({ text: 'Prices are cents.', author: 'Mia', state: 'active' });
  expect(await member.addNote({ repository, text: note.text, paths: note.paths })).toEqual(note);
  const seen = { repository, id: note.id, revision: note.revision };
  await owner.updateNote({ ...seen, text: 'Prices are whole cents.' });
  await expect(member.updateNote({ ...seen, text: 'Stale' })).rejects.toMatchObject({ code: 'conflict' });
  await expect(member.listNotes({ repository: other })).rejects.toMatchObject({ code: 'not_found' });
  await expect(owner.removeNote({ repository: other, id: note.id })).rejects.toMatchObject({ code: 'not_found' });

  const long = (count: number) => owner.addNote({ repository, text: String(count).repeat(NOTE_LIMITS.textLength) });
  for (let count = 1; count < NOTE_LIMITS.totalLength / NOTE_LIMITS.textLength; count++) await long(count);
  await expect(long(0)).rejects.toMatchObject({ code: 'too_large' });
  await member.removeNote({ repository, id: note.id });
  expect((await long(0)).state).toBe('active');
});
