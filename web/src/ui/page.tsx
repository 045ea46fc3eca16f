import { ChevronLeft } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link, NavLink } from 'react-router';

interface PageProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  back?: { to: string; label: string };
  /** For a page that is mostly one form. */
  narrow?: boolean;
  children?: ReactNode;
}

export function Page({ title, description, actions, back, narrow, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Pullwright`;
  }, [title]);
  return (
    <div className={narrow ? 'page narrow' : 'page'}>
      <header className="page-header">
        <div>
          {back && (
            <Link className="back" to={back.to}>
              <ChevronLeft />
              {back.label}
            </Link>
          )}
          <h1>{title}</h1>
          {description && <div className="muted">{description}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  title?: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** No padding around the content, as for a table. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, description, actions, flush, children }: CardProps) {
  return (
    <section className="card" aria-label={title}>
      {title && (
        <header className="card-header">
          <div>
            <h2>{title}</h2>
            {description && <p className="hint">{description}</p>}
          </div>
          {actions && <div className="row">{actions}</div>}
        </header>
      )}
      <div className={flush ? 'card-flush' : 'card-body stack'}>{children}</div>
    </section>
  );
}

/** Names and values. One without a value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** Each tab is an address, so it can be shared and survives a reload. */
export function Tabs({ label, tabs }: { label: string; tabs: { to: string; label: ReactNode }[] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <NavLink key={tab.to} to={tab.to} end replace>
          {tab.label}
        </NavLink>
      ))}
    </nav>
  );
}
