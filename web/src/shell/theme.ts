export const themes = ['system', 'light', 'dark'] as const;
export type Theme = (typeof themes)[number];

export const savedTheme = (): Theme => themes.find((theme) => theme === localStorage.getItem('theme')) ?? 'system';

export function applyTheme(theme: Theme): void {
  localStorage.setItem('theme', theme);
  document.documentElement.dataset.theme = theme;
}
