export { appArmorFix } from './bubblewrap/apparmor.js';
export { buildImage } from './docker/image.js';
export { createSandboxes, sandboxVariables } from './registry.js';
export type {
  Door,
  Exit,
  Postpone,
  Sandbox,
  SandboxCommand,
  Sandboxes,
  SandboxProcess,
  SandboxProvider,
} from './types.js';
