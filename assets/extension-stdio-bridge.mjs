// Mounted in /opt/propr, beside a copy of the modules that it imports.
import { runBridge } from './extension-bridge/bridge.js';
import { createRedactor } from './extension-bridge/redactor.js';

runBridge(process, createRedactor());
