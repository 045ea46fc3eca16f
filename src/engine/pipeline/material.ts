import { cut } from '../../platform/markdown/index.js';
import { ATTACHMENTS_DIR } from '../runs/index.js';

interface MaterialFile {
  name: string;
  content: Buffer;
  /** What the prompt says of it. */
  about?: string;
}

/** What goes with the prompt of one run: files that the agent can read, and whether any of it is an outsider's. */
export class Material {
  readonly files: MaterialFile[] = [];
  /** A clause that says which of it comes from a bot, or from someone without write access. */
  outsider: string | null = null;

  /** Gives its path in the sandbox. */
  attach(file: MaterialFile): string {
    this.files.push(file);
    return `${ATTACHMENTS_DIR}/${file.name}`;
  }

  /** The start of a text that is over the limit, with the way to the whole. `wrap` is applied to what is shown. */
  fitStart(name: string, text: string, limit: number, wrap = (shown: string) => shown): string {
    if (text.length <= limit) return wrap(text);
    return `${wrap(cut(text, limit))}\n\nThat is only the start. All of it is in ${this.attach({ name, content: Buffer.from(text) })}.`;
  }

  /** The newest entries that fit, oldest first, with the way to all of them. A long one leaves room for others. */
  fitEnd(name: string, entries: string[], limit: number): string {
    const whole = entries.join('\n\n');
    if (whole.length <= limit) return whole;
    const shown: string[] = [];
    for (let room = limit, at = entries.length - 1; at >= 0; at--) {
      const entry = cut(entries[at] ?? '', limit / 2);
      room -= entry.length + 2;
      if (room < 0) break;
      shown.unshift(entry);
    }
    const path = this.attach({ name, content: Buffer.from(whole) });
    const lead = `These are the last ${shown.length} of ${entries.length}, and may be shortened. Read all of them in ${path}.`;
    return [lead, ...shown].join('\n\n');
  }
}
