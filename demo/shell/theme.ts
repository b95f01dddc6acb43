/** Light and dark. The style sheet follows `color-scheme`; canvases ask here for their colours. */
import { make } from './dom.ts';

const STORAGE_KEY = 'ergodic-theme';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const colours = new Map<string, string>();
const listeners = new Set<() => void>();

function changed(): void {
  colours.clear();
  for (const listener of listeners) listener();
}

function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    // A browser may forbid storage. The theme then lasts until the page is closed.
  }
}

prefersDark.addEventListener('change', changed);

export function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : prefersDark.matches;
  dataset.theme = dark ? 'light' : 'dark';
  changed();
  withStorage((storage) => storage.setItem(STORAGE_KEY, dataset.theme as string));
}

/** Takes up the theme that was chosen on an earlier visit. */
export function restoreTheme(): void {
  withStorage((storage) => {
    const theme = storage.getItem(STORAGE_KEY);
    if (theme) document.documentElement.dataset.theme = theme;
  });
}

export function onThemeChange(listener: () => void): void {
  listeners.add(listener);
}

/** The present value of the style sheet's `--name`. */
export function colour(name: string, opacity = 1): string {
  if (!colours.has(name)) {
    const probe = document.body.appendChild(make('span'));
    probe.style.color = `var(--${name})`;
    colours.set(name, getComputedStyle(probe).color);
    probe.remove();
  }
  return (colours.get(name) as string).replace('rgb(', 'rgba(').replace(')', `, ${opacity})`);
}
