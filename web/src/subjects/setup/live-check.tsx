import { useState } from 'react';
import { api } from '../../api';
import { LIVE_AGENT_CAP_USD, type LiveStep } from '../../contract';
import { Card, Checkbox, Form, type FormValues, Select, TextField } from '../../ui';
import { Findings } from '../settings/health';

export function LiveCheck({ agents }: { agents: string[] }) {
  const [steps, setSteps] = useState<LiveStep[]>([]);
  async function check(values: FormValues) {
    setSteps([]);
    // The box is required, so the form is not sent without it.
    const request = { source: values.text('source'), agent: values.optional('agent'), confirm: true } as const;
    setSteps((await api.diagnoseLive(request)).steps);
  }
  return (
    <Card
      title="Test your forge"
      description="A scripted agent takes an issue to a pull request in a scratch repository, and cleans up. It takes about a minute, and names any permission that is missing."
    >
      <Form onSubmit={check} submitLabel="Run the test">
        <TextField
          label="Scratch repository"
          name="source"
          required
          placeholder="https://github.com/acme/scratch"
          hint="It needs one commit."
        />
        <Select
          label="Also try an agent"
          name="agent"
          options={[{ value: '', label: 'None, at no cost' }, ...agents.map((value) => ({ value, label: value }))]}
          hint={`One small request, capped at $${LIVE_AGENT_CAP_USD}.`}
        />
        <Checkbox
          label="Pullwright may open an issue and a pull request there, and push branches"
          name="confirm"
          required
        />
      </Form>
      <div aria-live="polite">
        <Findings findings={steps} />
      </div>
    </Card>
  );
}
