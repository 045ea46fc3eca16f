import { Navigate, useParams } from 'react-router';
import { settingsTabs, useParts } from '../../subject';
import { Card, LinkButton, Page, Tabs } from '../../ui';

export function SettingsPage() {
  const { tab } = useParams();
  const sections = useParts((subject) => subject.settings).sort((a, b) => a.order - b.order);
  const shown = sections.filter((section) => section.tab === tab);
  const tabs = Object.entries(settingsTabs)
    .filter(([name]) => sections.some((section) => section.tab === name))
    .map(([name, label]) => ({ to: `/settings/${name}`, label }));
  if (shown.length === 0 && tabs[0]) return <Navigate to={tabs[0].to} replace />;
  return (
    <Page
      title="Settings"
      description="A change applies from the next run, without a restart."
      actions={<LinkButton to="/setup">Setup guide</LinkButton>}
      narrow
    >
      <Tabs label="Settings" tabs={tabs} />
      {shown.map(({ title, Component }) => (
        <Card key={title} title={title}>
          <Component />
        </Card>
      ))}
    </Page>
  );
}
