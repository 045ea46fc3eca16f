import { createClient } from '../model';

export const api = createClient({ url: location.origin });
