import { appArmorFix } from '../../adapters/sandboxes/index.js';
import { administer } from './administer.js';
import { askYesOrNo } from './input.js';
import { say } from './terminal.js';

/** Does nothing where no profile is needed. The set-up script calls this too. */
export async function offerAppArmorFix({ yes }: { yes?: boolean }): Promise<void> {
  const fix = appArmorFix();
  if (!fix) return;
  say(`AppArmor keeps bubblewrap from making its sandbox. This profile, as ${fix.path}, allows it:\n\n${fix.profile}`);
  if (yes || (await askYesOrNo('Install it, through sudo?'))) {
    for (const command of fix.commands) await administer(command, { asRoot: true });
  } else {
    say('It was not installed; `pullwright doctor --fix --yes` installs it without asking.');
  }
}
