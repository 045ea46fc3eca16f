/** What a restricted sandbox may always reach: GitHub, and the main public registries with the hosts they redirect to. */
const HOSTS_BY_ECOSYSTEM = {
  github: [
    'github.com',
    'api.github.com',
    'codeload.github.com',
    'uploads.github.com',
    'objects.githubusercontent.com',
    'raw.githubusercontent.com',
    'media.githubusercontent.com',
    'github-cloud.githubusercontent.com',
    'release-assets.githubusercontent.com',
  ],
  // node-gyp takes Node's headers from nodejs.org.
  javascript: [
    'registry.npmjs.org',
    'registry.yarnpkg.com',
    'repo.yarnpkg.com',
    'nodejs.org',
    'jsr.io',
    'npm.jsr.io',
    'deno.land',
  ],
  python: ['pypi.org', 'files.pythonhosted.org'],
  // The module proxy redirects large modules to Google's storage.
  go: ['proxy.golang.org', 'sum.golang.org', 'storage.googleapis.com'],
  rust: ['crates.io', 'index.crates.io', 'static.crates.io', 'static.rust-lang.org'],
  ruby: ['rubygems.org', 'index.rubygems.org'],
  java: [
    'repo.maven.apache.org',
    'repo1.maven.org',
    'services.gradle.org',
    'downloads.gradle.org',
    'plugins.gradle.org',
    'plugins-artifacts.gradle.org',
    'maven.google.com',
    'dl.google.com',
  ],
  php: ['packagist.org', 'repo.packagist.org'],
  dotnet: ['api.nuget.org', 'globalcdn.nuget.org'],
  elixir: ['repo.hex.pm', 'builds.hex.pm'],
  dart: ['pub.dev'],
  c: ['wrapdb.mesonbuild.com', 'center2.conan.io'],
};

export const DEFAULT_HOSTS = Object.values(HOSTS_BY_ECOSYSTEM).flat();
