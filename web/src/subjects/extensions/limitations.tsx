import { Notice } from '../../ui';

const LIMITATIONS = [
  'Only Claude Code and Codex can use a profile, in new tasks and automations. Goals refuse one, and retries and replacements run without it.',
  'A task keeps the revision that it selected: if you save another before its agent starts, the task fails. Choose the new revision in a new task.',
  'A remote server needs public HTTPS on port 443, and offers only the listed tools: no resources, prompts or requests of its own. Its token stays in the service. Event streams and sessions are off unless you switch them on.',
  'A run has 256 requests, four at once, of 64 KiB and ten seconds each; an answer may have 1 MiB, and all together 16 MiB. A restricted run also needs the host on its allowlist.',
  'With a profile, Codex ignores CODEX_HOME/config.toml, with its model_provider, base URLs and profiles; leave the profile unselected if you rely on them. A .codex/config.toml in the workspace or above it refuses the run.',
  'The secrets of a stdio catalog entry enter the sandbox, where the agent, its shell and the setup hooks can read, keep or send them.',
  'Skills are untrusted input. What one requires is only a declaration, and installs or grants nothing.',
];

export function Limitations() {
  return (
    <Notice>
      <strong>Security and limitations</strong>
      <ul className="extension-limitations">
        {LIMITATIONS.map((text) => (
          <li key={text}>{text}</li>
        ))}
      </ul>
    </Notice>
  );
}
