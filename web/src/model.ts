export * from '../../src/model/index.js';
