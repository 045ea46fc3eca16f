/** Not a trigger, so a service that watches the repository starts no paid agent for it. */
export const LABEL = 'pullwright-doctor';
export const TITLE = 'Pullwright self-test';
export const NOTE = '`pullwright doctor --live` made this, and closes it again.';

export const fileOf = (id: string) => `pullwright-doctor-${id}.txt`;

export const WORKFLOW = 'validation:\n  - git --version\n';

/** The scripted agent. It adds one line to a file of its own. */
export const scriptedAgent = (id: string, line: string) =>
  `cat > /dev/null; echo '${line}' >> ${fileOf(id)} && echo 'Added a line to ${fileOf(id)}.'`;
