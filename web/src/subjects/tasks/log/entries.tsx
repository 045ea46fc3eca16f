import { type Ref, useMemo, useState } from 'react';
import { type LogEntry, readStatus } from '../../../contract';
import { Badge, Scrolling } from '../../../ui';
import { type Block, toBlocks } from './blocks';

const PREVIEW_LENGTH = 200;

/** Most tools take JSON whose first value, a command or a path, says the most. */
function previewOf(text: string): string {
  const firstValue = /^\{\s*"\w+":\s*"((?:[^"\\]|\\.)*)/.exec(text.slice(0, PREVIEW_LENGTH))?.[1];
  return (
    firstValue?.replace(/\\(.)/g, (_, escaped) => ('nrt'.includes(escaped) ? ' ' : escaped)) ??
    text.slice(0, PREVIEW_LENGTH)
  );
}

function ToolCall({ block }: { block: Block }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="disclosure tool-call" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <strong>
          {block.tool ?? 'Tool'}
          {block.kind === 'tool_end' && ' result'}
        </strong>
        <code className="muted tool-preview">{previewOf(block.text)}</code>
        {(block.result ?? block).failed && <Badge tone="danger">Failed</Badge>}
      </summary>
      {isOpen && <pre>{block.text}</pre>}
      {isOpen && block.result && <pre>{block.result.text || 'No output.'}</pre>}
    </details>
  );
}

interface Props {
  entries: LogEntry[];
  /** Starts at the bottom, and stays there as entries arrive. */
  fromEnd: boolean;
  ref?: Ref<HTMLElement>;
}

export function Entries({ entries, fromEnd, ref }: Props) {
  const blocks = useMemo(
    () => toBlocks(entries).map((block, index) => ({ block, key: `${block.at}-${index}` })),
    [entries],
  );
  return (
    <Scrolling ref={ref} label="Log" className={fromEnd ? 'log from-end' : 'log'}>
      <div className="log-blocks">
        {blocks.map(({ block, key }) =>
          block.kind === 'tool_start' || block.kind === 'tool_end' ? (
            <ToolCall key={key} block={block} />
          ) : (
            <div key={key} className="log-text" data-kind={block.kind} data-long={block.text.length > 2000}>
              {block.kind === 'text' ? readStatus(block.text).rest : block.text}
            </div>
          ),
        )}
      </div>
    </Scrolling>
  );
}
