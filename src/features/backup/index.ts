export { type BackupSummary, type ExportSummary, exportToFile, exportToStream } from './export.js';
export { announcePresence } from './presence.js';
export { cancelEverything, resetFully } from './reset.js';
export { restoreExport } from './restore.js';
export { describePlace, requireInstance } from './store.js';
