import './no-eval';
import '@fontsource-variable/inter/wght.css';
import './styles/tokens.css';
import './styles/base.css';
import './styles/layout.css';
import './styles/controls.css';
import './styles/content.css';
import './styles/shell.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { BrowserRouter } from 'react-router';
import { createQueryClient } from './api/query-client';
import { App } from './shell/app';
import { applyTheme, savedTheme } from './shell/theme';
import { type Subject, SubjectsContext } from './subject';
import { Toasts } from './ui';

const subjects = import.meta.glob<Subject>('./subjects/*/index.tsx', { eager: true, import: 'default' });

applyTheme(savedTheme());
createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={createQueryClient()}>
      <SubjectsContext value={Object.values(subjects)}>
        <BrowserRouter>
          <Toasts>
            <App />
          </Toasts>
        </BrowserRouter>
      </SubjectsContext>
    </QueryClientProvider>
  </StrictMode>,
);
