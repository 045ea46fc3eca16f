import { ChartBar } from 'lucide-react';
import type { Subject } from '../../subject';
import { FiguresPage } from './figures-page';
import './figures.css';

export default {
  routes: [{ path: '/figures', Component: FiguresPage }],
  navigation: [{ label: 'Figures', to: '/figures', icon: ChartBar, group: 'Work', order: 35 }],
} satisfies Subject;
