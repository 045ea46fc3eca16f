import { readBody } from '../input.js';
import type { ApiParts, RawHandlers } from '../types.js';

/** GitHub sends nothing larger. */
const MAX_DELIVERY_BYTES = 25 * 1024 * 1024;

export function webhookHandlers({ intake }: ApiParts) {
  return {
    async receiveWebhook(context) {
      const body = await readBody(context, MAX_DELIVERY_BYTES);
      // Linear takes any status but 200 for a failure.
      if (await intake.receiveTrackerWebhook(context.req.raw.headers, body))
        return context.json({ status: 'accepted' });
      await intake.receiveWebhook(context.req.raw.headers, body);
      return context.json({ status: 'accepted' }, 202);
    },
  } satisfies Partial<RawHandlers>;
}
