import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openInstance } from '../../../src/app/service/instance.js';
import { Environment } from '../../../src/platform/config/index.js';
import { runDue } from '../../support/scheduled.js';
import { tempDir } from '../../support/temp.js';

export const SHOP = {
  'README.md': '# Shop\n\nSells things. See the billing folder for refunds and invoices.\n',
  'src/billing/refund.ts': 'export function roundRefund(cents) {\n  return Math.floor(cents);\n}\n',
  'src/billing/invoice.ts': 'export class InvoicePrinter {\n  print(order) {\n    return order.total;\n  }\n}\n',
  'src/cart.py': 'def apply_discount_code(cart, code):\n    return cart.total - code.amount\n',
  'src/mail/sender.go': 'func (s *Sender) DeliverNewsletter(to string) error {\n\treturn nil\n}\n',
  'docs/größen.md': 'Die Größentabelle für Schuhe.\r\n\r\n配送料金の計算について\r\n',
};

/** One process of an instance, with nothing started. Several can share a database. */
export async function openProcess(env: Record<string, string> = {}) {
  const home = join(tempDir(), 'home');
  mkdirSync(home);
  const instance = await openInstance(
    new Environment({ PATH: '/usr/bin:/bin', HOME: home, LOG_LEVEL: 'silent', ...env }),
  );
  onTestFinished(instance.close);
  return { ...instance, index: () => runDue(instance, 'index') };
}
