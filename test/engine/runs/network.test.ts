import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, test } from 'vitest';
import { networkPolicy } from '../../../src/engine/runs/network.js';
import { packagePath } from '../../../src/platform/config/index.js';
import { needsPostgres, postgresBin, startPostgres } from '../../support/postgres.js';
import { workbench } from './workbench.js';

const status = (url: string) => `curl -s -o /dev/null -w '%{http_code}\\n' ${url}`;

describe('the network', () => {
  test("takes its mode from the run, the workflow or the instance, unless the instance's is enforced", async (context) => {
    const bench = await workbench(context, { workflow: { network: { allow: ['workflow.test'] } } });
    await bench.repos.update(bench.repository.id, { allowedHosts: ['approved.test'] });
    const { run } = await bench.prepare();
    const defaults = await bench.settings.read();
    const policy = (instance, enforced, workflow, networkMode, ignore = false) =>
      networkPolicy(
        {
          ...run,
          networkMode,
          forge: { ...run.forge, hosts: ['forge.test'] },
          workflow: { ...run.workflow, network: { ...run.workflow.network, mode: workflow } },
        },
        {
          ...defaults,
          agent_network_mode: instance,
          agent_network_mode_enforced: enforced,
          agent_network_ignore_repository_allow: ignore,
          agent_network_allow: ['10.0.0.1'],
        },
        ['agent.test'],
      );

    expect(policy('restricted', false, null, undefined)).toEqual({
      mode: 'restricted',
      allow: ['agent.test', 'forge.test', 'approved.test', 'workflow.test'],
      instanceAllow: ['10.0.0.1'],
    });
    expect(policy('restricted', false, 'open', undefined).mode).toBe('open');
    expect(policy('open', false, 'open', 'restricted').mode).toBe('restricted');
    expect(policy('open', true, 'restricted', undefined).mode).toBe('restricted');
    expect(policy('restricted', true, 'open', 'open').mode).toBe('restricted');
    expect(policy('restricted', false, null, undefined, true).allow).toContain('workflow.test');
    expect(policy('restricted', true, null, undefined, true).allow).not.toContain('workflow.test');
  });

  test('records the first denials at once, and lists every denied host at the end', async (context) => {
    const bench = await workbench(context, { workflow: { network: { mode: 'restricted' } } });
    const command = `${status('http://first.test/')}; ${status('"http://host[1-30].test/"')} >/dev/null; sleep 600`;
    const task = await bench.prepare({
      agent: { agent: 'command', command: command.replace('; sleep', '; echo asked; sleep') },
    });
    const running = task.agent();
    await expect.poll(task.logText).toBe('403\nasked');
    expect(task.recorded('network.denied')[0]).toMatchObject({ host: 'first.test', port: 80 });
    task.stop.abort();
    await running;

    expect(task.recorded('network.denied')).toHaveLength(20);
    const hosts = ['first.test', ...Array.from({ length: 30 }, (_, index) => `host${index + 1}.test`)];
    expect(task.recorded('network.restricted')).toMatchObject([{ deniedHosts: hosts }]);
  });

  test('opens a private address for the instance alone, not for a repository or its forge', async (context) => {
    const server = createServer((_, response) => response.end()).listen(0, '127.0.0.2');
    await once(server, 'listening');
    context.onTestFinished(() => void server.close().closeAllConnections());
    const address = `127.0.0.2:${(server.address() as AddressInfo).port}`;
    const bench = await workbench(context, { workflow: { network: { mode: 'restricted', allow: [address] } } });
    const forge = Object.create(bench.forge, { hosts: { value: [address] } });

    expect((await bench.command(status(`http://${address}/`), { forge })).summary).toBe('403');
    await bench.settings.update('agent_network_allow', address);
    expect((await bench.command(status(`http://${address}/`))).summary).toBe('200');
  });
});

describe('a repository whose tests need PostgreSQL', () => {
  const query = (sql: string) => `${postgresBin}/psql -h 127.0.0.1 -U postgres -qAtc '${sql}'`;

  test("starts it with the manual's setup script, for the agent and afresh for the checks", async (context) => {
    needsPostgres(context);
    const [, script] =
      /```bash\n(# \.propr\/setup\.sh.*?)```/s.exec(readFileSync(packagePath('docs/using/workflow.md'), 'utf8')) ?? [];
    const use = query('create table marks as select 42 as mark; select mark from marks');
    const bench = await workbench(context, { files: { '.propr/setup.sh': script }, workflow: { validation: [use] } });

    const run = await bench.command(use);
    expect(run.summary, await run.logText()).toBe('42');
    expect((await bench.checks()).results).toMatchObject([{ exitCode: 0, output: '42\n' }]);
  });

  test('reaches one outside through a forwarded port', async (context) => {
    needsPostgres(context);
    const postgres = await startPostgres();
    context.onTestFinished(() => postgres.stop());
    const workflow = { network: { mode: 'restricted' }, validation: [query('select mark from marks')] };
    const bench = await workbench(context, { workflow });
    expect((await bench.command(query('select 1'))).ending.kind).toBe('failed');

    const portForwards = [{ name: 'postgres', port: 5432, targetHost: '127.0.0.1', targetPort: postgres.port }];
    await bench.repos.update(bench.repository.id, { portForwards });
    expect((await bench.command(query('create table marks as select 7 as mark'))).ending.kind).toBe('finished');
    expect((await bench.checks()).results).toMatchObject([{ exitCode: 0, output: '7\n' }]);
  });
});
