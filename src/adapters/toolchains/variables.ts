import { z } from 'zod';
import { type Environment, variable } from '../../platform/config/index.js';

const SOURCE_KINDS = ['npm', 'makers', 'conda-forge'] as const;
export type SourceKind = (typeof SOURCE_KINDS)[number];

export const toolchainVariables = {
  PROPR_TOOLCHAIN_SOURCES: variable.custom(
    "Where the versions that repositories ask for may come from: the npm registry, the makers' sites, and conda-forge.",
    `none, or some of ${SOURCE_KINDS.join(', ')}, separated by commas`,
    z
      .string()
      .transform((text) =>
        text
          .toLowerCase()
          .split(/[\s,]+/)
          .filter((kind) => kind && kind !== 'none'),
      )
      .pipe(z.array(z.enum(SOURCE_KINDS))),
    SOURCE_KINDS.join(','),
  ),
  MISE_NODE_MIRROR_URL: variable.url(
    'A mirror of `https://nodejs.org/dist`. When unset, the mirror variables of nvm, fnm, n and node-gyp are read.',
  ),
  MISE_NODE_GPG_VERIFY: variable.flag(
    "Check the signature of Node's checksums. Turn it off for an unsigned mirror.",
    true,
  ),
  MISE_GO_DOWNLOAD_MIRROR: variable.url('A mirror of `https://dl.google.com/go`.'),
  RUSTUP_DIST_SERVER: variable.url('A mirror of `https://static.rust-lang.org`.'),
  MISE_CONDA_CHANNEL: variable.url('A mirror of `https://conda.anaconda.org/conda-forge`.'),
};

const OTHER_NODE_MIRRORS = ['NVM_NODEJS_ORG_MIRROR', 'FNM_NODE_DIST_MIRROR', 'N_NODE_MIRROR', 'NODEJS_ORG_MIRROR'];

export interface DownloadSettings {
  sources: SourceKind[];
  /** Addresses by the variable that mise reads. */
  mirrors: Record<string, string>;
  env: Record<string, string>;
}

export function downloadSettings(environment: Environment): DownloadSettings {
  const { PROPR_TOOLCHAIN_SOURCES, MISE_NODE_GPG_VERIFY, ...addresses } = environment.read(toolchainVariables);
  const others = OTHER_NODE_MIRRORS.map((name) => environment.raw[name] ?? '');
  const node = addresses.MISE_NODE_MIRROR_URL ?? others.find((url) => /^https?:/.test(url) && URL.canParse(url));
  // mise resolves file names against this address, which drops a last segment that has no slash.
  const mirrors = Object.entries({ ...addresses, MISE_NODE_MIRROR_URL: node?.replace(/\/?$/, '/') });
  return {
    sources: PROPR_TOOLCHAIN_SOURCES,
    mirrors: Object.fromEntries(mirrors.flatMap(([name, url]) => (url ? [[name, url]] : []))),
    env: MISE_NODE_GPG_VERIFY ? {} : { MISE_NODE_GPG_VERIFY: '0' },
  };
}
