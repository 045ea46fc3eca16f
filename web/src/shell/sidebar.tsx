import { CircleUser, Menu, Monitor, Moon, Plus, Sun, X } from 'lucide-react';
import { useState } from 'react';
import { Link, NavLink, useLocation } from 'react-router';
import { useCan, useSession } from '../api';
import { type NavigationEntry, useParts } from '../subject';
import { Button, LinkButton } from '../ui';
import { applyTheme, savedTheme } from './theme';

export function Brand() {
  return (
    <Link className="brand" to="/">
      <img src="/favicon.svg" alt="" width={26} height={26} />
      Pullwright
    </Link>
  );
}

const themeSwitch = {
  system: { icon: Monitor, next: 'light' },
  light: { icon: Sun, next: 'dark' },
  dark: { icon: Moon, next: 'system' },
} as const;

function ThemeButton() {
  const [theme, setTheme] = useState(savedTheme);
  const { icon, next } = themeSwitch[theme];
  const label = `Theme: ${theme}. Switch to ${next}`;
  function change() {
    applyTheme(next);
    setTheme(next);
  }
  return <Button variant="quiet" icon={icon} aria-label={label} onClick={change} />;
}

function Entries({ entries }: { entries: NavigationEntry[] }) {
  return entries.map(({ label, to, icon: Icon, Badge }) => (
    <NavLink key={to} className="menu-link" to={to} end={to === '/'}>
      <Icon />
      {label}
      {Badge && <Badge />}
    </NavLink>
  ));
}

export function Sidebar() {
  const { member } = useSession();
  const can = useCan();
  const entries = useParts((subject) => subject.navigation).sort((a, b) => a.order - b.order);
  // On a phone the menu is open until the next navigation.
  const { key } = useLocation();
  const [openedAt, setOpenedAt] = useState<string>();
  const isOpen = openedAt === key;
  return (
    <header className="sidebar">
      <div className="row spread">
        <Brand />
        <div className="menu-toggle">
          <Button
            variant="quiet"
            icon={isOpen ? X : Menu}
            aria-label="Menu"
            aria-expanded={isOpen}
            onClick={() => setOpenedAt(isOpen ? undefined : key)}
          />
        </div>
      </div>
      <div className="menu" data-open={isOpen}>
        {can('tasks.run') && (
          <LinkButton variant="primary" icon={Plus} to="/tasks/new">
            New task
          </LinkButton>
        )}
        <nav aria-label="Main">
          <Entries entries={entries.filter(({ group }) => group === 'Work')} />
          <p className="menu-group">Manage</p>
          <Entries entries={entries.filter(({ group }) => group === 'Manage')} />
        </nav>
        <div className="menu-footer">
          <NavLink className="menu-link" to="/account">
            <CircleUser />
            <span>{member.name}</span>
          </NavLink>
          <ThemeButton />
        </div>
      </div>
    </header>
  );
}
