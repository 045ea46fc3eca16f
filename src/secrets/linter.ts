import { extname } from 'node:path';

/** `index` is an offset into the text. */
export type Linter = (path: string, text: string) => Promise<{ index: number; rule: string }[]>;

const RULE_PREFIX = '@secretlint/secretlint-rule-';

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
    return messages.map(({ range, ruleId }) => ({ index: range[0], rule: ruleId.replace(RULE_PREFIX, '') }));
  };
}
