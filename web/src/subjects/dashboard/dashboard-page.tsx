import { useCan, useOperation } from '../../api';
import { Loaded, Page } from '../../ui';
import { SetupPage } from '../setup/setup-page';
import { Attention } from './attention';
import { Charts } from './charts';
import { Figures } from './figures';
import { Running } from './lists';

/** Spend grows, and days pass, without an event. */
const SPEND_EVERY_MS = 10_000;

export function DashboardPage() {
  const query = useOperation('getDashboard', {}, { refetchInterval: SPEND_EVERY_MS });
  const isAdministrator = useCan()('instance.manage_settings');
  if (query.isPending) return null;
  if (isAdministrator && query.data?.isFirstRun) return <SetupPage />;
  return (
    <Page title="Dashboard">
      <Loaded query={query}>
        {(dashboard) => (
          <>
            <Figures dashboard={dashboard} />
            <div className="dashboard-lists">
              <Attention />
              <Running dashboard={dashboard} />
            </div>
            <Charts days={dashboard.days} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
