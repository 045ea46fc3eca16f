import { useCan, useOperation } from '../../api';
import { Loaded, Page } from '../../ui';
import { SetupPage } from '../setup/setup-page';
import { Charts } from './charts';
import { Figures } from './figures';
import { Attention, Running } from './lists';

/** Spend grows, and days pass, without an event. */
const SPEND_EVERY_MS = 10_000;

export function DashboardPage() {
  const query = useOperation('getDashboard', {}, { refetchInterval: SPEND_EVERY_MS });
  const isAdministrator = useCan()('instance.manage_settings');
  const newest = useOperation('listTasks', { limit: 1 }, { enabled: isAdministrator });
  if (isAdministrator && newest.isPending) return null;
  if (newest.data?.tasks.length === 0) return <SetupPage />;
  return (
    <Page title="Dashboard">
      <Loaded query={query}>
        {(dashboard) => (
          <>
            <Figures dashboard={dashboard} />
            <div className="dashboard-lists">
              <Attention items={dashboard.attention} />
              <Running dashboard={dashboard} />
            </div>
            <Charts days={dashboard.days} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
