// Vitest does not export its main class, so the module that declares it is made to hand it over.
function exposeVitest(url, loaded) {
  if (loaded.format !== 'module' || !url.includes('/vitest/dist/')) return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!/^(class Vitest|var Vitest = class) \{/m.test(source)) return loaded;
  return { ...loaded, source: `${source}\n;globalThis[Symbol.for('propr.vitest')]?.(Vitest);\n` };
}

exports.exposeVitest = exposeVitest;
exports.load = async (url, context, next) => exposeVitest(url, await next(url, context));
