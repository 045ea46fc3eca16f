export type { SettingValues } from './declarations.js';
export { type SettingEntry, Settings, settingVariables } from './settings.js';
