import { type Finding, PullwrightError } from '../../../contract/index.js';
import { Environment } from '../../../platform/config/index.js';
import { loadService } from '../linux.js';
import { type JsonOption, print, printableJson, type Style } from '../terminal.js';

const styles: Record<Finding['status'], Style | undefined> = { ok: undefined, warning: 'yellow', problem: 'red' };

interface DoctorOptions extends JsonOption {
  fix?: boolean;
  yes?: boolean;
  live?: string;
  agent?: string;
}

export async function doctor(options: DoctorOptions): Promise<void> {
  if (options.live !== undefined) return (await import('./doctor-live.js')).doctorLive(options.live, options);
  if (options.agent !== undefined) throw new PullwrightError('invalid_input', '--agent needs --live; add --live REPO.');
  const { diagnose } = await loadService();
  if (options.fix) await (await import('../apparmor.js')).offerAppArmorFix(options);
  const findings = await diagnose(new Environment());
  process.exitCode = findings.some(({ status }) => status === 'problem') ? 1 : 0;
  if (options.json) return print(printableJson(findings, 2));
  for (const { status, subject, detail, remedy } of findings) {
    await print(`${status.padEnd(8)} ${subject}: ${detail}`, styles[status]);
    if (remedy) await print(`${' '.repeat(9)}${remedy}`);
  }
}
