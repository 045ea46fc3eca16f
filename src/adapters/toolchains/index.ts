export { createToolchains } from './toolchains.js';
export type { Toolchain, Toolchains } from './types.js';
export { toolchainVariables } from './variables.js';
