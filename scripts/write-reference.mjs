import { writeFileSync } from 'node:fs';
import { referencePage } from '../dist/app/service/reference.js';

writeFileSync(new URL('../docs/operating/configuration.md', import.meta.url), referencePage());
