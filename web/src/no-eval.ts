import { z } from 'zod';

// zod probes for `new Function`, which the content security policy reports as a violation.
z.config({ jitless: true });
