import { type Environment, publicUrlOf } from '../../platform/config/index.js';
import type { TaskUrl } from './format.js';

export function taskUrlOf(environment: Environment): TaskUrl {
  const publicUrl = publicUrlOf(environment);
  return (id) => (publicUrl ? `${publicUrl}/tasks/${encodeURIComponent(id)}` : null);
}
