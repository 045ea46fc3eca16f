import { z } from 'zod';
import { allowlistEntryProblem } from '../../adapters/gateway/index.js';
import { type ValuesOf, variable } from '../../platform/config/index.js';

const price = z.number().min(0);
const pricesSchema = z.record(
  z.string(),
  z.strictObject({ input: price, output: price, cacheRead: price.optional(), cacheWrite: price.optional() }),
);

export function parseJson(text: unknown): unknown {
  try {
    return JSON.parse(String(text));
  } catch {
    return undefined;
  }
}

const hostList = variable
  .list('')
  .schema.refine((entries) => entries.length <= 500 && !entries.some(allowlistEntryProblem));

/** Each setting's default is the environment variable of the same name in capitals. */
export const settingDeclarations = {
  agent_network_mode: variable.choice(
    'What a sandbox may reach: any public address, or only the allowlist.',
    ['open', 'restricted'],
    'open',
  ),
  agent_network_mode_enforced: variable.flag('Repositories and single runs cannot loosen `restricted`.', false),
  agent_network_restrict_outsiders: variable.flag(
    'Restrict the network of a task whose text or code comes from someone without write access.',
    true,
  ),
  agent_network_allow: variable.custom(
    'Hosts that every sandbox may reach. Only addresses listed here open private networks.',
    'at most 500 hosts, `*.zone` wildcards or IP addresses, each with an optional port, separated by commas',
    hostList,
  ),
  agent_network_ignore_repository_allow: variable.flag(
    "With an enforced mode, ignore repositories' `network.allow`.",
    false,
  ),
  agent_stall_timeout_ms: variable.milliseconds('Stop an agent that is silent for this long. 0 disables.', 600_000, 0),
  agent_tool_stall_timeout_ms: variable.milliseconds(
    'The same, while a tool call is running. 0 disables.',
    1_800_000,
    0,
  ),
  agent_degenerate_output_limit: variable.integer(
    'Stop after this many whitespace-only texts in a row. 0 disables.',
    50,
  ),
  agent_loop_limit: variable.integer(
    'Stop after this many equal tool calls with equal results in a row. 0 disables.',
    10,
  ),
  default_max_cost_usd: variable.amount('Spend cap of a task that has none of its own. 0 means no cap.', 20),
  daily_max_cost_usd: variable.amount('What all tasks together may spend in a UTC day. 0 means no cap.', 100),
  model_prices: variable.custom(
    'Prices that override the built-in table, in US dollars per million tokens.',
    'JSON such as {"my-model":{"input":3,"output":15,"cacheRead":0.3,"cacheWrite":3.75}}',
    z.preprocess(parseJson, pricesSchema),
    '{}',
  ),
  max_provider_replacements: variable.integer('New attempts after transient provider errors. 0 disables.', 2),
  infra_lost_replacement: variable.flag('Start one new attempt when a task loses its worker.', true),
  proof_tests_on_base: variable.flag("Once a change is published, run its new tests on the base's code.", true),
  trusted_bots: variable.list('The bots and Apps whose trigger labels start work, such as `sentry-io[bot]`.'),
  followup_requires_mention: variable.flag('Only commands, and comments that mention us, start or steer work.', false),
  followup_daily_limit: variable.integer(
    "How many of one account's requests on one issue or pull request are taken in 24 hours.",
    20,
    1,
  ),
  max_ci_fixes: variable.integer('With `fix_ci`, how many failed commits of one pull request get a follow-up.', 3),
  task_log_limit_mb: variable.integer("The size at which a task's log is cut.", 100, 1),
  log_retention_days: variable.integer('How long logs, artifacts and the saved work of ended tasks are kept.', 30, 1),
  history_retention_days: variable.integer("How long tasks' timelines and the inbox's notices are kept.", 365, 1),
  saved_work_limit_mb: variable.integer(
    'Larger unpublished work stays in its workspace, not in the database.',
    50,
    1,
    400,
  ),
  min_free_disk_mb: variable.integer(
    'New tasks wait while the data directory has less room, and at half of it the run that wrote most is stopped. With 0, runs go on down to 32 MB.',
    1024,
  ),
};

export type SettingValues = ValuesOf<typeof settingDeclarations>;
export type SettingKey = keyof SettingValues;
