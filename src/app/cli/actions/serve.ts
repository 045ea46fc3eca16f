import { once } from 'node:events';
import { Environment } from '../../../platform/config/index.js';
import type { ServiceOptions } from '../../service/index.js';
import { commandHint } from '../command-name.js';
import { recordAddress } from '../connection.js';
import { loadService } from '../linux.js';
import { stopSignal } from '../signals.js';
import { say } from '../terminal.js';

export async function serve(options: ServiceOptions): Promise<void> {
  const { startService } = await loadService();
  const environment = new Environment();
  const stopRequested = once(stopSignal('Saving running work, which resumes at the next start…'), 'abort');
  const service = await startService(environment, options);
  const forgetAddress = service.url ? recordAddress(environment, service.url) : null;
  const invitation = service.ownerLink ? `Sign in as the owner, once and within an hour: ${service.ownerLink}\n` : '';
  process.stdout.write(
    service.url ? `Pullwright is listening on ${service.url}\n${invitation}` : 'The worker is ready.\n',
  );
  const hint = service.url && commandHint(environment);
  if (hint) say(hint);
  await stopRequested;
  await service.stop();
  forgetAddress?.();
}
