import { createHash, timingSafeEqual } from 'node:crypto';
import { z } from 'zod';
import { PullwrightError } from '../../../contract/index.js';
import type { Webhooks } from '../adapter.js';

const numbered = z.object({ iid: z.int32().positive() }).nullish().catch(null);
const deliverySchema = z.object({
  object_kind: z.string(),
  project: z.object({ path_with_namespace: z.string().min(1) }),
  object_attributes: numbered,
  issue: numbered,
  merge_request: numbered,
});

const digest = (text: string) => createHash('sha256').update(text).digest();

function parsed(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch (cause) {
    throw new PullwrightError('invalid_input', "The delivery is not JSON; remove the webhook's custom template.", {
      cause,
    });
  }
}

/** GitLab sends the secret token itself, in a header. */
export const gitlabWebhooks: Webhooks = {
  isSender: (headers) => headers.has('x-gitlab-event'),
  read(secret, headers, body) {
    if (secret === '' || !timingSafeEqual(digest(headers.get('x-gitlab-token') ?? ''), digest(secret))) {
      const message = "The delivery's token is wrong or missing; set the webhook's secret token to GH_WEBHOOK_SECRET.";
      throw new PullwrightError('unauthenticated', message);
    }
    const { data } = deliverySchema.safeParse(parsed(body));
    if (!data) return null;
    // A pipeline has a number of its own in `object_attributes`, and names its merge request as a comment does.
    const request = data.object_kind === 'merge_request' ? data.object_attributes : data.merge_request;
    const issue = ['issue', 'work_item'].includes(data.object_kind) ? data.object_attributes : data.issue;
    const about = request ? { pullNumber: request.iid } : issue ? { issueKey: String(issue.iid) } : null;
    return { name: data.project.path_with_namespace, about };
  },
};
