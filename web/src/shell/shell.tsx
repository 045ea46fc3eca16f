import { Compass } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { NavigationType, Route, Routes, useLocation, useNavigationType } from 'react-router';
import { useParts } from '../subject';
import { Card, Empty, LinkButton, Page } from '../ui';
import { CrashBoundary } from './crash-boundary';
import { Live } from './live';
import { Sidebar } from './sidebar';

function NotFound() {
  return (
    <Page title="Page not found">
      <Card>
        <Empty
          icon={Compass}
          title="There is nothing here"
          action={<LinkButton to="/">Go to the dashboard</LinkButton>}
        >
          The address is wrong, or the page is for administrators.
        </Empty>
      </Card>
    </Page>
  );
}

export function Shell() {
  const routes = useParts((subject) => subject.routes);
  const { pathname } = useLocation();
  const isNewPage = useNavigationType() === NavigationType.Push;
  const main = useRef<HTMLElement>(null);
  // As after loading a page, the keyboard and the screen reader start at its top.
  useEffect(() => {
    if (!isNewPage || !pathname) return;
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname, isNewPage]);

  return (
    <div className="shell">
      <a className="skip-link button primary" href="#main">
        Skip to content
      </a>
      <Sidebar />
      <main id="main" ref={main} tabIndex={-1}>
        <Live />
        <CrashBoundary resetKey={pathname}>
          <Routes>
            {routes.map(({ path, Component }) => (
              <Route key={path} path={path} element={<Component />} />
            ))}
            <Route path="*" element={<NotFound />} />
          </Routes>
        </CrashBoundary>
      </main>
    </div>
  );
}
