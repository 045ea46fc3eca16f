export type { SettingValues } from './declarations.js';
export { Settings, settingVariables } from './settings.js';
