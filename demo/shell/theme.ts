/** Light and dark. The style sheet follows `color-scheme`; canvases ask here for their colours. */
import { make } from './dom.ts';

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
const colours = new Map<string, string>();
const listeners = new Set<() => void>();

function changed(): void {
  colours.clear();
  for (const listener of listeners) listener();
}

prefersDark.addEventListener('change', changed);

export function toggleTheme(): void {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === 'dark' : prefersDark.matches;
  dataset.theme = dark ? 'light' : 'dark';
  changed();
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
