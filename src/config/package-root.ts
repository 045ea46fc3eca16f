import { fileURLToPath } from 'node:url';

/** A path inside the installed package, such as `assets/sample` or `dist/sandbox/launcher`. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../../${relative}`, import.meta.url));
}
