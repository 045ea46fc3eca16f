/** github.com and Enterprise Cloud (`*.ghe.com`) have the API on a host of its own; Enterprise Server under /api/v3. */
export function githubAddresses(configured: string) {
  const url = new URL(configured);
  const site = /^(?:api\.|www\.)?(github\.com|[^.]+\.ghe\.com)$/.exec(url.host)?.[1];
  if (!site) {
    const webUrl = configured.replace(/\/api\/v3$/, '');
    return { hosted: false, apiUrl: configured, webUrl, hosts: [url.hostname] };
  }
  const content = site === 'github.com' ? ['raw.githubusercontent.com', 'objects.githubusercontent.com'] : [];
  const hosts = [site, `api.${site}`, `codeload.${site}`, ...content];
  return { hosted: true, apiUrl: `https://api.${site}`, webUrl: `https://${site}`, hosts };
}
