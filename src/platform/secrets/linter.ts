import { extname } from 'node:path';
import { REDACTED } from '../../contract/index.js';
import { findKeysByContext } from './context-keys.js';
import { findKeys } from './key-formats.js';
import { isHarmlessLogin, isPlaceholder, loginIn } from './ordinary.js';

type Match = { index: number; rule: string; value: string };

/** Finds what has the shape of a secret and is no placeholder. `index` is an offset into the text. */
export type Linter = (path: string, text: string) => Promise<Match[]>;

const RULE_PREFIX = '@secretlint/secretlint-rule-';
/** These rules report a range that starts before the value, and is only as long as the value. */
const VALUES_CUT_SHORT: Record<string, RegExp> = {
  AWSSecretAccessKey: /[:=>]\s*["']?([A-Za-z0-9/+=]{40})/,
  Npmrc_authToken: /=["']?([^\s"']*)/,
  PackageJSON_xOauthToken: /\/\/(.*?):x-oauth-basic/,
};

/** For an agent's own words, which become commit messages and comments. */
export async function redactKeys(text: string): Promise<string> {
  if (!/\S{16}/.test(text)) return text;
  const found = await (await loadLinter())('answer.md', text);
  return found.reduce((rest, { value }) => rest.replaceAll(value, REDACTED), text);
}

export async function loadLinter(): Promise<Linter> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  // Its profiler has no switch, and keeps and searches every mark for the life of the process.
  secretLintProfiler.mark = () => {};
  // With `filter-comments`, a comment in the scanned text could switch the scan off.
  const rules = preset.rules
    .filter((rule) => rule.meta.id !== `${RULE_PREFIX}filter-comments`)
    .map((rule) => ({ id: rule.meta.id, rule }));
  return async (path, content) => {
    // For `.p12`, a rule would open the path on the host.
    const ext = extname(path) === '.p12' ? '' : extname(path);
    const { messages } = await lintSource({
      source: { filePath: path, ext, content, contentType: 'text' },
      options: { config: { rules }, maskSecrets: true, noPhysicFilePath: true },
    });
    const matches = messages.map(({ range: [index, end], ruleId, messageId }) => {
      const cutShort = VALUES_CUT_SHORT[messageId]?.exec(content.slice(index, end + 200))?.[1];
      return { index, rule: ruleId.replace(RULE_PREFIX, ''), value: cutShort ?? content.slice(index, end) };
    });
    const shaped = withoutHarmless([...matches, ...findKeys(content)]);
    const isNew = ({ value }: Match) => !shaped.some((one) => value.includes(one.value) || one.value.includes(value));
    return [...shaped, ...withoutHarmless(findKeysByContext(path, content)).filter(isNew)];
  };
}

function withoutHarmless(matches: Match[]): Match[] {
  return matches.flatMap((match) => {
    const login = loginIn(match.value);
    if (login) return isHarmlessLogin(login) ? [] : { ...match, value: login.text };
    return isPlaceholder(match.value) ? [] : match;
  });
}
