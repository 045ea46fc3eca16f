import type { Environment } from '../config/index.js';
import { People, sameLabel } from '../jobs/index.js';
import { requestIndexing } from '../search/index.js';
import { addRepository } from './add-repository.js';
import { Deliveries } from './deliveries.js';
import type { IntakeParts } from './parts.js';
import { Poller } from './poller.js';
import { submit } from './submit.js';
import type { Intake } from './types.js';
import { intakeVariables } from './variables.js';
import { verifiedPayload } from './webhook.js';

/** Behind webhooks, the poll only has to catch a delivery that was lost. */
const WEBHOOK_POLL_FACTOR = 5;

export function createIntake({
  environment,
  ...given
}: Omit<IntakeParts, 'people' | 'triggers'> & { environment: Environment }): Intake {
  const { POLLING_INTERVAL_MS, PRIMARY_PROCESSING_LABELS, GH_WEBHOOK_SECRET } = environment.read(intakeVariables);
  const triggers = PRIMARY_PROCESSING_LABELS.filter(
    (label, index, all) => all.findIndex((other) => sameLabel(other, label)) === index,
  );
  const parts = { ...given, triggers, people: new People(environment) };
  const deliveries = new Deliveries(parts);
  const poller = new Poller(parts, POLLING_INTERVAL_MS * (GH_WEBHOOK_SECRET ? WEBHOOK_POLL_FACTOR : 1));

  return {
    addRepository: (source, options) => addRepository(parts, deliveries, source, options),
    submit: (submission) => submit(parts, submission),
    followUp: () => Promise.reject(new Error('Follow-ups are not built yet.')),
    revert: () => Promise.reject(new Error('Reverts are not built yet.')),
    async receiveWebhook(headers, body) {
      const hint = parts.forges.readWebhook(headers, verifiedPayload(GH_WEBHOOK_SECRET, headers, body));
      if (!hint) return;
      const repository = await parts.repos.at(hint.repository);
      if (!repository?.watched) parts.logger.info(hint, 'Ignored a delivery for a repository that is not watched');
      else if (hint.number === null) await requestIndexing(parts.db, repository.id);
      else await deliveries.add(parts.db, { repository_id: repository.id, number: hint.number });
    },
    start() {
      deliveries.start();
      poller.start();
    },
    async stop() {
      await Promise.all([deliveries.stop(), poller.stop()]);
    },
  };
}
