import MarkdownIt from 'markdown-it';
import { memo } from 'react';

/** A longer text is shown as it is, since formatting it would hold up the page. */
const MAX_MARKDOWN = 100_000;

function toHtml(text: string): string {
  const markdown = new MarkdownIt({ html: false, linkify: true, maxNesting: 20 });
  const { rules } = markdown.renderer;
  markdown.validateLink = (url) => /^(https?:|mailto:)/i.test(url);
  // File names such as setup.py would otherwise become links.
  markdown.linkify.set({ fuzzyLink: false });
  // Loading an image would tell its host who reads the page, and whatever an agent put in its address.
  markdown.disable('image');
  rules.link_open = (tokens, index, options, _, renderer) => {
    tokens[index]?.attrSet('target', '_blank');
    tokens[index]?.attrSet('rel', 'noreferrer nofollow');
    return renderer.renderToken(tokens, index, options);
  };
  // Someone else's headings stay out of the page's outline.
  rules.heading_open = () => '<p class="markdown-heading">';
  rules.heading_close = () => '</p>';
  // A cell's alignment is a style attribute, which the content security policy refuses.
  rules.th_open = () => '<th>';
  rules.td_open = () => '<td>';
  return markdown.render(text);
}

/** HTML in the text stays text, and links lead only to the web and to mail. */
export const Markdown = memo(({ children }: { children: string }) => {
  if (children.length > MAX_MARKDOWN) return <div className="plain-text">{children}</div>;
  // biome-ignore lint/security/noDangerouslySetInnerHtml: with `html: false` the parser escapes all of the text
  return <div className="markdown" dangerouslySetInnerHTML={{ __html: toHtml(children) }} />;
});
