import { useSearchParams } from 'react-router';
import { useOperation } from '../../api';
import { Loaded, Page } from '../../ui';

export function FilePage() {
  const [params] = useSearchParams();
  const [repository, path, line] = [
    params.get('repository') ?? '',
    params.get('path') ?? '',
    Number(params.get('line')),
  ];
  const query = useOperation('readIndexedFile', { repository, path }, { live: false });
  const back = {
    to: `/search?${new URLSearchParams({ repository, query: params.get('query') ?? '' })}`,
    label: 'Code search',
  };
  return (
    <Page title={path} back={back}>
      <Loaded query={query}>
        {({ text }) => (
          <div className="diff">
            {text
              .replace(/\n$/, '')
              .split('\n')
              .map((content, at) => ({ content, number: at + 1 }))
              .map(({ content, number }) => (
                <div
                  key={number}
                  className="diff-line"
                  data-type={number === line ? 'add' : undefined}
                  ref={number === line ? reveal : undefined}
                >
                  <span aria-hidden>{number}</span>
                  <code>{content}</code>
                </div>
              ))}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

/** After the shell has scrolled a new page to its top. */
const reveal = (element: HTMLElement | null) =>
  void requestAnimationFrame(() => element?.scrollIntoView({ block: 'center' }));
