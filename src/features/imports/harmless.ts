import { IMPORT_LIMITS } from '../../contract/index.js';
import { defuse, plainLine } from '../../platform/markdown/index.js';
import type { List } from './types.js';

/** An agent's drafts, such that they ping nobody and hide nothing from whoever approves them. */
export async function harmless({ items, notes }: List): Promise<List> {
  const { default: MarkdownIt } = await import('markdown-it');
  const markdown = new MarkdownIt().disable('inline');

  /** A forge acts on nothing in a fence, and suggested code must stay fit to be copied. */
  function defuseProse(body: string): string {
    const lines = body.split('\n');
    const fences = markdown
      .parse(body, {})
      .flatMap(({ type, level, map }) => (type === 'fence' && level === 0 && map ? [map] : []));
    const edges = [0, ...fences.flat(), lines.length];
    const pieces = edges.slice(1).map((end, at) => lines.slice(edges[at], end));
    return pieces
      .flatMap((piece, at) => (at % 2 === 1 || piece.length === 0 ? piece : defuse(piece.join('\n'))))
      .join('\n');
  }

  return {
    items: items.map(({ title, body }) => ({
      title: plainLine(title, IMPORT_LIMITS.titleLength) || defuse(title),
      body: defuseProse(body),
    })),
    notes,
  };
}
