// Mounted in /opt/propr, beside a copy of the modules that it imports.
import { runBridge } from './extension-bridge/bridge.js';
import { redactorOf } from './extension-bridge/redaction.js';

runBridge(
  process,
  redactorOf((value) => [value]),
);
