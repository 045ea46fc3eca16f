const MARKER = /^<!-- pullwright:([^> ]*) -->/;

/** Cuts to a length in UTF-16 units, which no forge counts higher, without splitting a character. */
export function cut(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** The marker comes first, where no text that follows can hide it or pose as it, and no cut removes it. */
export function marked(marker: string, body: string, maxLength: number): string {
  return cut(`<!-- pullwright:${marker.replace(/[%> \n\r\t]/g, encodeURIComponent)} -->\n\n${body}`, maxLength);
}

export function markerOf(body: string | null | undefined): string | null {
  return MARKER.exec(body ?? '')?.[1]?.replace(/%(25|3E|20|0A|0D|09)/g, decodeURIComponent) ?? null;
}
