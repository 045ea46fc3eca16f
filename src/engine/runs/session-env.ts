import { posix } from 'node:path';
import type { Sandbox, SandboxCommand } from '../../adapters/sandboxes/index.js';
import { SANDBOX_HOME, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { runOwnScript } from './archive.js';

type Variables = Record<string, string>;

export const ENV_FILE = `${SANDBOX_HOME}/.propr-env`;
export const PATH_FILE = `${SANDBOX_HOME}/.propr-path`;
const SHELL_FILE = `${SANDBOX_HOME}/.propr-bash-env`;
const LOCAL_BIN = `${SANDBOX_HOME}/.local/bin`;
/** Linux starts no program that has a variable of 128 KB. */
const MAX_FILE_BYTES = 100_000;

/** A repository's folders travel beside PATH, so that they never decide which program the service starts. */
export const EXTEND_PATH = 'PATH=$PROPR_PATH_PREFIX:$PATH';

/** The sandbox's identity and its way out. */
const RESERVED = /^(HOME|PROPR_\w+|NODE_USE_ENV_PROXY|(https?|all|no)_proxy|(HTTPS?|ALL|NO)_PROXY)$/;
/** What chooses a CLI's provider or its settings. */
const CLI_SETTINGS =
  /^(ANTHROPIC|CLAUDE|OPENAI|AZURE_OPENAI|CODEX|OPENCODE|GEMINI|GOOGLE|ANTIGRAVITY|VIBE|MISTRAL|QWEN|COPILOT|XDG)_/;
/** What loads code into a CLI, or changes whom it trusts. */
const RUNTIME_SETTINGS =
  /^(NODE_(?!ENV$)|BUN_|LD_|PYTHON|OPENSSL_|SSL_|GCONV_PATH$|(REQUESTS|CURL)_CA_BUNDLE$|BASH|ENV$|SHELL|ZDOTDIR$)/;

/** Finds the program, and the interpreter that it names, before the repository's folders are on the PATH. */
const START_AGENT = `program=$(command -v "$0") || { echo "$0: not found" >&2; exit 127; }
interpreter=$(LC_ALL=C sed -n '1{s,^#! */usr/bin/env  *\\([^ ]*\\)$,\\1,p;q;}' "$program")
[ -z "$interpreter" ] || interpreter=$(command -v "$interpreter")
${EXTEND_PATH}
exec \${interpreter:+"$interpreter"} "$program" "$@"`;

interface Layers {
  /** Ours, which a repository may replace unless they are reserved. */
  defaults: Variables;
  /** The workflow's `env`. */
  workflow: Variables;
  /** The agent's own variables, and the secrets that it may have. */
  agent: Variables;
  secrets: Variables;
}

/** The variables of a sandbox's commands: ours, the workflow's, and what hooks have added so far. */
export class SessionEnv {
  private variables: Variables = {};
  private folders: string[] = [];

  constructor(private readonly layers: Layers) {
    this.apply({}, []);
  }

  /** For what runs beside the processes that the agent left. */
  get afterAgent(): Variables {
    return { ...this.ours, ...this.variables, ...this.layers.agent };
  }

  /** For setup and checks: with every secret of the repository. */
  get setup(): Variables {
    return { ...this.afterAgent, ...this.layers.secrets };
  }

  /** Takes in `$PROPR_ENV` and `$PROPR_PATH`, and gives a sentence for each thing that was passed over. */
  async read(sandbox: Sandbox): Promise<string[]> {
    const script = `for file in ${ENV_FILE} ${PATH_FILE}; do
      [ ! -f $file ] || head -c ${MAX_FILE_BYTES + 1} $file | tr -d '\\000'; printf '\\000'; done`;
    const [envText = '', pathText = ''] = (await runOwnScript(sandbox, script)).split('\0');
    if ([envText, pathText].some((text) => Buffer.byteLength(text) > MAX_FILE_BYTES)) {
      return [`$PROPR_ENV or $PROPR_PATH is over ${MAX_FILE_BYTES} bytes, so what was added to them is not used.`];
    }
    const { variables, badLines } = parseEnvFile(envText);
    const reserved = this.apply(variables, linesOf(pathText));
    return [
      ...badLines.slice(0, 5).map((line) => `Line ${line} of $PROPR_ENV is not NAME=value, and is passed over.`),
      ...(reserved.length > 0 ? [`The sandbox keeps its own ${reserved.join(', ')}.`] : []),
    ];
  }

  /**
   * The agent's command, with the repository's variables and folders. Those that could redirect a CLI are set only in
   * the Bash commands that it runs. A `command` agent is itself such a command, and lacks only the providers' settings.
   */
  async forAgent(
    sandbox: Sandbox,
    command: SandboxCommand,
    isCli: boolean,
    shellOnly: string[] = [],
  ): Promise<SandboxCommand> {
    const fixed = { ...this.layers.agent, ...command.env };
    const redirects = (name: string) =>
      CLI_SETTINGS.test(name) || (isCli && (RUNTIME_SETTINGS.test(name) || name in this.layers.defaults));
    const entries = Object.entries(this.variables).filter(([name]) => !(name in this.layers.agent));
    const direct = Object.fromEntries(entries.filter(([name]) => !redirects(name)));
    const forShell = entries.filter(([name]) => redirects(name));
    const env = { ...this.ours, ...direct, ...fixed };
    for (const [name, value] of Object.entries(env).filter(([name]) => shellOnly.includes(name))) {
      forShell.push([name, value]);
      delete env[name];
    }
    if (isCli && forShell.length > 0) {
      await runOwnScript(sandbox, `rm -f ${SHELL_FILE} && cat > ${SHELL_FILE}`, shellFile(forShell));
      env.BASH_ENV = SHELL_FILE;
    }
    return { ...command, argv: ['sh', '-c', START_AGENT, ...command.argv], env };
  }

  private get ours(): Variables {
    const PROPR_PATH_PREFIX = this.folders.join(':');
    return { ...this.layers.defaults, PROPR_ENV: ENV_FILE, PROPR_PATH: PATH_FILE, PROPR_PATH_PREFIX };
  }

  /** Gives the reserved names that were asked for. */
  private apply(added: Variables, addedFolders: string[]): string[] {
    const { PATH = '', ...wanted } = { ...this.layers.workflow, ...added };
    this.variables = Object.fromEntries(Object.entries(wanted).filter(([name]) => !RESERVED.test(name)));
    // As in GitHub Actions, the folder that was added last comes first.
    const folders = [...addedFolders.toReversed(), PATH, LOCAL_BIN]
      .flatMap((line) => line.trim().split(':'))
      .filter((folder) => folder !== '' && !/^(#|\$\{?PATH\}?$)/.test(folder))
      .map((folder) => posix.resolve(SANDBOX_WORKSPACE, folder.replace(/^(~|\$HOME)(?=\/)/, SANDBOX_HOME)));
    this.folders = [...new Set(folders)];
    return Object.keys(wanted).filter((name) => RESERVED.test(name));
  }
}

const linesOf = (text: string) => text.replace(/^\ufeff/, '').split(/\r?\n/);

/** As GitHub Actions reads `$GITHUB_ENV`: values are literal, and `NAME<<END` starts one of several lines. */
export function parseEnvFile(text: string): { variables: Variables; badLines: number[] } {
  const lines = linesOf(text);
  const variables = new Map<string, string>();
  const badLines: number[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = (lines[at] ?? '').trimStart();
    if (line === '' || line.startsWith('#')) continue;
    const [, exported, name, operator, value = ''] = /^(export +)?([A-Za-z_]\w*)(=|<<)(.*)$/s.exec(line) ?? [];
    const end = operator === '<<' ? lines.indexOf(value, at + 1) : at;
    if (!name || end < 0) badLines.push(at + 1);
    else if (operator === '<<') variables.set(name, lines.slice(at + 1, end).join('\n'));
    else variables.set(name, exported ? value.replace(/^(["'])(.*)\1$/s, '$2') : value);
    if (end < 0) break;
    at = end;
  }
  return { variables: Object.fromEntries(variables), badLines };
}

/** Only for `bash -c`, since a CLI may itself be started by a Bash script. */
function shellFile(variables: [string, string][]): string {
  const exports = variables.map(([name, value]) => `export ${name}='${value.replaceAll("'", "'\\''")}'`);
  return ['[ -n "$BASH_EXECUTION_STRING" ] || return 0', 'unset BASH_ENV', ...exports, ''].join('\n');
}
