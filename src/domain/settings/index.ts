export type { SettingValues } from './declarations.js';
export { type SettingEntry, Settings, settingKey, settingVariables } from './settings.js';
