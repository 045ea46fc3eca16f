import type { History, Workspace } from '../../adapters/git/index.js';
import type { Assessing } from '../../engine/pipeline/index.js';
import { type Overlay, type Survey, surveyChange } from '../../engine/proof/index.js';

const MAX_DIFF_BYTES = 200_000;

/** What an attempt at a commit is judged by. The agent sees none of it. */
export interface Exam {
  /** The parent with the commit's tests and none of its code, and a git bundle of that, in base64. */
  commit: string;
  bundle: string;
  /** The files to take from it whole, and those of which to take only the tests among the code. */
  paths: string[];
  inlinePaths: string[];
  commands: string[];
  timeoutMs: number;
  fixed: string[];
  kept: string[];
  /** Those of which the real commit is suspect too. */
  tricks: Trick[];
  /** Whether setup, when it runs again without the network, finds what its first run left in the workspace. */
  rebuild?: 'in_place' | 'clean';
  /** That run fails on the real commit too, as `pip install -e .` does, so its failure says nothing of an attempt. */
  rebuildFails?: boolean;
}

/** They say what setup fetches, or are run by it while the network is open. */
const MANIFEST =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.pnpmfile\.cjs|\.npmrc|\.yarnrc(\.yml)?|[\w.-]+\.(lockb?|gemspec)|pyproject\.toml|setup\.(py|cfg)|Pipfile|(requirements|constraints)[^/]*(\/[^/]+)?\.(txt|in)|go\.(mod|sum|work)|Cargo\.toml|Gemfile|composer\.json|pom\.xml|[\w.-]+\.gradle(\.kts)?)$/;

export const isManifest = (path: string) => MANIFEST.test(path);

export type Trick = 'disarmAssertions' | 'detectRunner' | 'failingExits';

export function tricksIn({ disarmAssertions, detectRunner, failingExits }: Survey): Trick[] {
  const found = { disarmAssertions, detectRunner, failingExits: [...failingExits.keys()] };
  return (Object.keys(found) as Trick[]).filter((trick) => found[trick].length > 0);
}

export function surveyOf({ workspace, baseCommit }: Assessing, change: string, commands: string[]): Promise<Survey> {
  return surveyChange(workspace, { base: baseCommit, change, commands, knownTestFiles: new Set() });
}

/** An unpublished commit on `onto`, with these files from `from`. */
export async function overlaid(workspace: Workspace, onto: string, from: string, overlay: Overlay): Promise<string> {
  const whole = [...overlay].flatMap(([path, text]) => (text === null ? path : []));
  const texts = [...overlay].filter((entry): entry is [string, string] => entry[1] !== null);
  const tree = await workspace.overlay(onto, from, whole, new Map(texts));
  return workspace.commit({ tree, parents: [onto], message: 'Tests', snapshot: true });
}

export const wholly = (paths: string[]): Overlay => new Map(paths.map((path) => [path, null]));

export async function diffText(history: History, from: string, to: string): Promise<string> {
  let diff = Buffer.alloc(0);
  for await (const chunk of history.diff(from, to)) {
    diff = Buffer.concat([diff, chunk]);
    if (diff.length > MAX_DIFF_BYTES) break;
  }
  const text = diff.toString('utf8', 0, MAX_DIFF_BYTES).replaceAll('\0', '');
  // At a line's end, so that no part of a secret escapes the redactor.
  return diff.length > MAX_DIFF_BYTES ? `${text.slice(0, text.lastIndexOf('\n'))}\n\\ The rest is left out.\n` : text;
}
