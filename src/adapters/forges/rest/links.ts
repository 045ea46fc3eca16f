/** The addresses in Markdown or HTML, each once. */
export const linksIn = (text: string) =>
  [...new Set(text.split(/[\s"'`<>()[\]]+/))].filter((word) => word.includes('/'));

export const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/;
