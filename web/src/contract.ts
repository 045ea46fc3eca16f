export * from '../../src/contract/index.js';
