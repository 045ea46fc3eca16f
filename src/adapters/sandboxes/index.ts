export { appArmorFix } from './bubblewrap/apparmor.js';
export { buildImage } from './docker/image.js';
export { createSandboxes, sandboxVariables } from './registry.js';
export type {
  Exit,
  Postpone,
  Sandbox,
  SandboxCommand,
  Sandboxes,
  SandboxProcess,
  SandboxProvider,
  ServedPort,
} from './types.js';
