import { createClient } from '../contract';

export const api = createClient({ url: location.origin });
