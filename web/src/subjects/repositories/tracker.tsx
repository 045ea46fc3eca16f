import { api } from '../../api';
import type { OutputOf } from '../../contract';
import { ActionButton, Card, Form, TextArea, TextField } from '../../ui';

export function Tracker({ repository: { id, tracker, revision } }: { repository: OutputOf<'getRepository'> }) {
  const stop = tracker && (
    <ActionButton
      action={() => api.setRepositoryTracker({ repository: id, tracker: null, revision })}
      confirm={{
        title: 'Stop taking issues from Linear?',
        body: "The repository's own issues start work again. Those that are already labelled do not.",
        label: 'Stop using Linear',
      }}
    >
      Disconnect
    </ActionButton>
  );
  const description = tracker
    ? `Issues come from ${tracker.project} in Linear. Pull requests stay on the forge.`
    : "Take issues from a Linear team in place of the repository's own. The service needs LINEAR_API_KEY.";
  return (
    <Card title="Linear" description={description} actions={stop}>
      <Form
        key={tracker?.project}
        submitLabel="Use Linear"
        done="Saved. Issues that were already labelled start only if labelled again."
        revision={revision}
        draft={`tracker ${id}`}
        onSubmit={(values, seen) =>
          api.setRepositoryTracker({
            revision: seen,
            repository: id,
            tracker: { kind: 'linear', project: values.text('project'), allowed: values.list('allowed') },
          })
        }
      >
        <TextField
          label="Team or project"
          name="project"
          required
          defaultValue={tracker?.project ?? ''}
          hint="A team's key, such as ENG, or one of its projects, such as ENG/Checkout."
        />
        <TextArea
          label="Whose label counts"
          name="allowed"
          className="mono"
          required
          spellCheck={false}
          defaultValue={tracker?.allowed.join('\n') ?? ''}
          hint="Email addresses, one a line, or “members” for everyone but guests and apps. They can start and steer work."
        />
      </Form>
    </Card>
  );
}
