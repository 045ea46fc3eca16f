/** The key of a job about something in a repository. An id has no space in it. */
export const keyWithin = (repositoryId: string, name: string | number) => `${repositoryId} ${name}`;

export function splitKey(key: string): { repositoryId: string; name: string } {
  const at = key.indexOf(' ');
  return { repositoryId: key.slice(0, at), name: key.slice(at + 1) };
}
