import { type Environment, variable } from '../../config/index.js';
import type { TaskUrl } from './format.js';

export const taskUrlVariables = {
  PROPR_PUBLIC_URL: variable.url('The address in links and OAuth callbacks, and an allowed `Host`.'),
};

export function taskUrlOf(environment: Environment): TaskUrl {
  const publicUrl = environment.read(taskUrlVariables).PROPR_PUBLIC_URL?.replace(/\/+$/, '');
  return (id) => (publicUrl ? `${publicUrl}/tasks/${encodeURIComponent(id)}` : null);
}
