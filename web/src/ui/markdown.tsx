import { memo } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';

/** Parsing takes more than linear time on deeply nested text, so a longer one is shown as it is. */
const LONGEST_MARKDOWN = 20_000;

const Heading: Components['h1'] = ({ children }) => <p className="markdown-heading">{children}</p>;

const components: Components = {
  a: ({ href, children }) => (
    <a href={href || undefined} target="_blank" rel="noreferrer nofollow">
      {children}
    </a>
  ),
  // Loading an image would tell its host who reads the page, and whatever an agent put in its address.
  img: ({ src, alt }) => (
    <a href={src || undefined} target="_blank" rel="noreferrer nofollow">
      {alt || 'Image'}
    </a>
  ),
  input: ({ checked }) => (checked ? '☑' : '☐'),
  // Someone else's headings stay out of the page's outline.
  ...Object.fromEntries(['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((tag) => [tag, Heading])),
};

/** HTML in the text stays text, and links keep only safe protocols. */
export const Markdown = memo(({ children }: { children: string }) => {
  if (children.length > LONGEST_MARKDOWN) return <div className="plain-text">{children}</div>;
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {children}
      </ReactMarkdown>
    </div>
  );
});
