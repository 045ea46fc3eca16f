import { requestIndexing } from '../../domain/search/index.js';
import { intakeVariables, People, verifiedPayload } from '../../engine/intake/index.js';
import { type Intake, type IntakeParts, sameLabel, submit } from '../../features/issues/index.js';
import { followUp, Orders, revert } from '../../features/pull-requests/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import { addRepository } from './add-repository.js';
import { Deliveries, WHOLE_REPOSITORY } from './deliveries.js';
import { Poller } from './poller.js';

/** Behind webhooks, the poll only has to catch a delivery that was lost. */
const WEBHOOK_POLL_FACTOR = 5;

export function createIntake({
  vault,
  ...given
}: Omit<IntakeParts, 'orders' | 'people' | 'triggers'> & { vault: Vault }): Intake {
  const { environment } = given;
  const { POLLING_INTERVAL_MS, PRIMARY_PROCESSING_LABELS, GH_WEBHOOK_SECRET } = environment.read(intakeVariables);
  const triggers = PRIMARY_PROCESSING_LABELS.filter(
    (label, index, all) => all.findIndex((other) => sameLabel(other, label)) === index,
  );
  const orders = new Orders({ db: given.db, vault, environment });
  const parts = { ...given, triggers, orders, people: new People(environment) };
  const deliveries = new Deliveries(parts);
  const poller = new Poller(parts, POLLING_INTERVAL_MS * (GH_WEBHOOK_SECRET ? WEBHOOK_POLL_FACTOR : 1));

  return {
    addRepository: (source, options) => addRepository(parts, deliveries, source, options),
    submit: (submission) => submit(parts, submission),
    followUp: (task, request) => followUp(parts, task, request),
    revert: (task, request) => revert(parts, task, request),
    async receiveWebhook(headers, body) {
      const hint = parts.forges.readWebhook(headers, verifiedPayload(GH_WEBHOOK_SECRET, headers, body));
      if (!hint) return;
      const repository = await parts.repos.at(hint.repository);
      if (!repository?.watched)
        return parts.logger.info(hint, 'Ignored a delivery for a repository that is not watched');
      if (hint.number === null) await requestIndexing(parts.db, repository.id);
      await deliveries.add(parts.db, { repository_id: repository.id, number: hint.number ?? WHOLE_REPOSITORY });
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
