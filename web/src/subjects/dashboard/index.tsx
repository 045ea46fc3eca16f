import { LayoutDashboard } from 'lucide-react';
import type { Subject } from '../../subject';
import { DashboardPage } from './dashboard-page';
import './dashboard.css';

export default {
  routes: [{ path: '/', Component: DashboardPage }],
  navigation: [{ label: 'Dashboard', to: '/', icon: LayoutDashboard, group: 'Work', order: 10 }],
} satisfies Subject;
