/** Octokit without its own retries and throttling, which would repeat a POST and sleep through a rate limit. */
export async function loadOctokit() {
  const { App, Octokit } = await import('octokit');
  const quiet = () => {};
  const Plain = Octokit.defaults({
    userAgent: 'pullwright',
    retry: { enabled: false },
    throttle: { enabled: false },
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });
  return { App, Octokit: Plain };
}
