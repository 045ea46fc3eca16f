import { api } from '../../api';
import type { DraftIssue, PlanDetail } from '../../contract';
import { Checkbox, Form, type FormValues, TextArea, TextField } from '../../ui';

export const saveDraft = (
  { id, revision }: Pick<PlanDetail, 'id' | 'revision'>,
  issues: DraftIssue[],
  title?: string,
) => api.updatePlan({ id, revision, issues, title });

function unusedKey(issues: DraftIssue[]): string {
  let number = issues.length + 1;
  while (issues.some(({ key }) => key === `issue-${number}`)) number += 1;
  return `issue-${number}`;
}

/** Edits one issue of a draft or, without one, adds another. */
export function IssueForm({ plan, issue }: { plan: PlanDetail; issue?: DraftIssue }) {
  const others = plan.issues.filter(({ key }) => key !== issue?.key);

  function save(values: FormValues, revision: number) {
    const edited = {
      key: issue?.key ?? unusedKey(plan.issues),
      title: values.text('title'),
      body: values.text('body'),
      acceptanceCriteria: values
        .text('acceptanceCriteria')
        .split('\n')
        .filter((line) => line.trim()),
      dependsOn: values.all('dependsOn'),
    };
    return saveDraft(
      { id: plan.id, revision },
      issue ? plan.issues.map((each) => (each.key === issue.key ? edited : each)) : [...plan.issues, edited],
    );
  }

  return (
    <Form revision={plan.revision} draft={`plan ${plan.id} issue ${issue?.key}`} onSubmit={save} submitLabel="Save">
      <TextField label="Title" name="title" defaultValue={issue?.title} required maxLength={240} />
      <TextArea label="Description" name="body" defaultValue={issue?.body} rows={8} hint="Markdown." />
      <TextArea
        label="Acceptance criteria"
        name="acceptanceCriteria"
        defaultValue={issue?.acceptanceCriteria.join('\n')}
        required
        hint="One on each line."
      />
      {others.length > 0 && (
        <fieldset className="plan-needs stack tight">
          <legend>Starts after these have merged</legend>
          {others.map(({ key, title }) => (
            <Checkbox
              key={key}
              label={title}
              name="dependsOn"
              value={key}
              defaultChecked={issue?.dependsOn.includes(key)}
            />
          ))}
        </fieldset>
      )}
    </Form>
  );
}
