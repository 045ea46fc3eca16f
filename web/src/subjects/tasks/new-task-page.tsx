import { api } from '../../api';
import { useParts } from '../../subject';
import { type FormValues, TextArea } from '../../ui';
import { StartPage } from './start-page';

export function NewTaskPage() {
  const extras = useParts((subject) => subject.newTaskFields);

  function read(values: FormValues) {
    const fields = { instruction: values.text('instruction').trim() };
    for (const extra of extras) Object.assign(fields, extra.read(values));
    return fields;
  }

  return (
    <StartPage
      noun="task"
      description="An agent works on it in a sandbox, and the result arrives as a branch."
      submitLabel="Start task"
      read={read}
      start={async (request) => `/work/${(await api.submitTask(request)).workItemId}`}
      main={
        <TextArea
          label="What should the agent do?"
          name="instruction"
          rows={9}
          required
          autoFocus
          hint="The first line is the title. Ctrl+Enter starts the task."
        />
      }
      more={(repository) => extras.map(({ name, Component }) => <Component key={name} repository={repository} />)}
    />
  );
}
