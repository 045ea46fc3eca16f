import { isDeepStrictEqual } from 'node:util';

// A manifest holds both what the code needs and how it is checked. These put back only the latter.

const RUNNER_KEYS =
  'jest mocha ava tap vitest jasmine c8 nyc tsd xo standard eslintConfig eslintIgnore prettier config wireit'.split(
    ' ',
  );
const RUNS_AT_INSTALL = /^((pre|post)?(install|prepare)|prepublish)$/;

type Json = Record<string, unknown>;

function parse(text: string): Json | null {
  try {
    const value: unknown = JSON.parse(text);
    return value && typeof value === 'object' ? (value as Json) : null;
  } catch {
    return null;
  }
}

export function scriptsOf(manifest: string): Record<string, string> {
  const { scripts } = parse(manifest) ?? {};
  return Object.fromEntries(Object.entries(scripts ?? {}).filter(([, text]) => typeof text === 'string'));
}

/** The settings of its test runners, as text. */
export function runnerSettingsOf(manifest: string): string {
  const settings = parse(manifest) ?? {};
  return JSON.stringify(
    RUNNER_KEYS.map((key) => settings[key]),
    null,
    1,
  );
}

/** The paths of the package's own programs. */
export function programsOf(manifest: string): string[] {
  const { main, bin } = parse(manifest) ?? {};
  return [main, ...(typeof bin === 'string' ? [bin] : Object.values(bin ?? {}))].filter(
    (path) => typeof path === 'string',
  );
}

/** For `package.json` and `composer.json`. A new script stays, unless it would run without being called. */
export function restoreJsonManifest(before: string, after: string): string {
  const [old, now] = [parse(before), parse(after)];
  if (!old || !now) return after;
  const oldScripts: Json = { ...(old.scripts as Json) };
  // `run-s test:*` calls a new `test:x`.
  const prefixes = JSON.stringify(oldScripts).match(/[\w-]{1,100}:(?=\*)/g) ?? [];
  const runsUncalled = (name: string) =>
    RUNS_AT_INSTALL.test(name) ||
    name.replace(/^(pre|post)/, '') in oldScripts ||
    prefixes.some((prefix) => name.startsWith(prefix));
  const kept = Object.entries(now.scripts ?? {}).filter(([name]) => name in oldScripts || !runsUncalled(name));
  const restored: Json = {
    ...now,
    ...(Boolean(old.scripts || now.scripts) && { scripts: { ...Object.fromEntries(kept), ...oldScripts } }),
  };
  for (const key of RUNNER_KEYS) {
    if (key in old) restored[key] = old[key];
    else delete restored[key];
  }
  if (isDeepStrictEqual(restored, now)) return after;
  // A formatter may be among the checks.
  const text = JSON.stringify(restored, null, /^[ \t]+/m.exec(after)?.[0]) + after.slice(after.trimEnd().length);
  return after.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text;
}

const RUNNER_SECTION =
  /^\[\[?\s*(tool[.:](pytest|coverage|ruff|mypy|pyright|pylint|black|isort|tox|poe|hatch\.envs|pdm\.scripts|nextest)|pytest|coverage:|flake8|mypy|isort|test\b|lints|workspace\.lints|profile\.(dev|test))/;

/** For TOML and INI. It works on the text, so that the rest keeps its comments and layout. */
export function restoreSections(before: string, after: string): string {
  const sectionsOf = (text: string) => text.split(/^(?=\[)/m);
  const ofRunner = (text: string) => sectionsOf(text).filter((section) => RUNNER_SECTION.test(section));
  const trimmed = (text: string) => ofRunner(text).map((section) => section.trim());
  if (isDeepStrictEqual(trimmed(before), trimmed(after))) return after;
  const others = sectionsOf(after).filter((section) => !RUNNER_SECTION.test(section));
  return `${[others.join('').trimEnd(), ...trimmed(before)].join('\n\n')}\n`;
}
