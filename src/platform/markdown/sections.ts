type SectionName = 'draft' | 'summary' | 'changes' | 'proof';

const opening = (name: SectionName) => `<!-- pullwright-${name} -->`;
const closing = (name: SectionName) => `<!-- /pullwright-${name} -->`;

/** A part of a pull request's description that a later commit makes stale. Others' text cannot spell its marks. */
export function section(name: SectionName, text: string): string {
  return text && `${opening(name)}\n\n${text}\n\n${closing(name)}`;
}

/** Leaves the rest as people have edited it. An empty text removes the section, and a missing one goes before the proof. */
export function replaceSection(body: string, name: SectionName, text: string): string {
  const start = body.indexOf(opening(name));
  const end = start < 0 ? -1 : body.indexOf(closing(name), start);
  const proof = name === 'proof' ? -1 : body.indexOf(opening('proof'));
  const gap = proof < 0 ? body.length : proof;
  const [before, after] =
    end < 0 ? [body.slice(0, gap), body.slice(gap)] : [body.slice(0, start), body.slice(end + closing(name).length)];
  return [before.trimEnd(), section(name, text), after.trimStart()].filter(Boolean).join('\n\n');
}
