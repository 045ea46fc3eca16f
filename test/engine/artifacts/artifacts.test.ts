import { expect, onTestFinished, test } from 'vitest';
import { ARTIFACT_LIMITS } from '../../../src/contract/index.js';
import { inTransaction } from '../../../src/platform/database/index.js';
import { startApi } from '../../support/api.js';
import { makeRepository } from '../../support/git.js';

test("an agent's files are kept within the limits, served as downloads, and removed after their retention", async () => {
  const secret = 'a-token-that-must-stay-here';
  const api = await startApi({ GITEA_URL: 'http://127.0.0.1:9', GITEA_TOKEN: secret }, { worker: true });
  onTestFinished(api.stop);
  const command = `touch work; mkdir -p $PROPR_ARTIFACTS_DIR; cd $PROPR_ARTIFACTS_DIR; echo '<script>alert(1)</script>' > page.html
    ln -s /etc/passwd link; head -c ${ARTIFACT_LIMITS.fileBytes + 1} /dev/zero > large; echo ${secret} > leak; gzip < leak > leak.gz`;
  await api.owner.addAgent({ alias: 'shell', type: 'command', command, default: true });
  const { repository } = await api.owner.addRepository({ source: makeRepository() });
  const task = await api.ended((await api.owner.submitTask({ repository: repository.id, instruction: 'Work' })).id);
  expect(task.artifacts).toMatchObject([{ name: 'leak' }, { name: 'page.html', source: 'agent' }]);
  expect(String((await api.instance.artifacts.readAll(task.id))[0].content)).toBe('[REDACTED]\n');

  const download = (token: string) =>
    fetch(api.url + task.artifacts[1].url, { headers: { authorization: `Bearer ${token}` } });
  const response = await download(api.token);
  expect(await response.text()).toBe('<script>alert(1)</script>\n');
  expect(response.headers.get('content-type')).not.toContain('html');
  expect((await download('wrong')).status).toBe(401);

  const { artifacts } = api.instance;
  const put = (name: string) =>
    artifacts.put(task.id, 'checks', { name, content: Buffer.from('x') }, (write) =>
      inTransaction(api.instance.db, write),
    );
  for (let count = 1; count <= ARTIFACT_LIMITS.files; count++) await put(`file-${count}`);
  expect([await put('one too many'), await put('file-1')]).toEqual([false, true]);

  await artifacts.removeOlderThan(Date.now() + 1);
  expect((await download(api.token)).status).toBe(404);
});
