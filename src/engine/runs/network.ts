import type { NetworkPolicy } from '../../adapters/gateway/index.js';
import type { SettingValues } from '../../domain/settings/index.js';
import type { RunContext } from './types.js';

const MAX_DENIAL_EVENTS = 20;
const MAX_LISTED_HOSTS = 500;

/**
 * The forge's hosts are not the instance's own entries. A forge on a private address often shares it with other
 * services, or shows its repositories to anyone who can reach it, so opening it is left to an administrator.
 */
export function networkPolicy(run: RunContext, settings: SettingValues, agentHosts: string[]): NetworkPolicy {
  const enforced = settings.agent_network_mode_enforced && settings.agent_network_mode === 'restricted';
  const asked = run.networkMode ?? run.workflow.network.mode ?? settings.agent_network_mode;
  const fromWorkflow = enforced && settings.agent_network_ignore_repository_allow ? [] : run.workflow.network.allow;
  return {
    mode: enforced || restrictingOutsider(run, settings) ? 'restricted' : asked,
    allow: [...agentHosts, ...run.forge.hosts, ...run.repository.allowedHosts, ...fromWorkflow],
    instanceAllow: settings.agent_network_allow,
  };
}

/** Why the network is restricted whatever the workflow says, as a clause. */
export function restrictingOutsider({ outsider }: RunContext, settings: SettingValues): string | null {
  return (settings.agent_network_restrict_outsiders && outsider) || null;
}

/** Puts what the proxy refused on the timeline: the first few at once, and all of them when the sandbox has ended. */
export class Denials {
  private readonly destinations = new Set<string>();
  private readonly hosts = new Set<string>();
  private recorded: Promise<void> = Promise.resolve();
  private omitted = 0;

  constructor(
    private readonly record: RunContext['record'],
    private readonly mode: NetworkPolicy['mode'],
    private readonly outsider: string | null,
  ) {}

  add({ host, port, reason, internal }: { host: string; port: number; reason: string; internal?: true }): void {
    if (this.destinations.size >= MAX_LISTED_HOSTS) {
      this.omitted++;
      return;
    }
    const destination = `${host.includes(':') ? `[${host}]` : host}:${port}`;
    this.destinations.add(destination);
    this.hosts.add(host);
    if (this.destinations.size > MAX_DENIAL_EVENTS) return;
    const data = { host, port, reason, internal, message: `The sandbox was refused ${destination}: ${reason}` };
    this.recorded = this.recorded.then(() => this.record('network.denied', data));
  }

  async close(): Promise<void> {
    await this.recorded;
    if (this.mode === 'open' && this.hosts.size === 0) return;
    await this.record('network.restricted', {
      mode: this.mode,
      deniedHosts: [...this.hosts],
      denied: [...this.destinations],
      omitted: this.omitted,
      message: this.sentence() + (this.outsider ? ` The network is restricted because ${this.outsider}.` : ''),
    });
  }

  private sentence(): string {
    if (this.hosts.size === 0) return 'The network was restricted, and no host was denied.';
    const listed = [...this.destinations].slice(0, MAX_DENIAL_EVENTS);
    const others = this.destinations.size - listed.length + this.omitted;
    const remedy =
      this.mode === 'open'
        ? 'only the setting agent_network_allow opens a private address'
        : 'add what is needed to network.allow in .propr/workflow.yml or to the setting agent_network_allow';
    return `The sandbox was denied ${listed.join(', ')}${others > 0 ? ` and ${others} more` : ''}; ${remedy}.`;
  }
}
