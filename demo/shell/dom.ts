/** The few DOM idioms that the views share. Text always goes in as text. */

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Options whose values are their positions. */
export function listOptions(select: HTMLSelectElement, labels: readonly string[]): void {
  select.replaceChildren();
  for (const [i, label] of labels.entries()) select.add(new Option(label, `${i}`));
}

/** Selects the option with this value, if there is one. */
export function choose(select: HTMLSelectElement, value: string | null): void {
  if ([...select.options].some((option) => option.value === value)) select.value = value as string;
}

/** Adds the user's file to a list of presets, as the option "file", and selects it. */
export function chooseFile(select: HTMLSelectElement, { name }: File): void {
  select.querySelector('[value=file]')?.remove();
  select.add(new Option(name, 'file', false, true));
}

export function checkedValue(group: string): string {
  return (document.querySelector(`input[name=${group}]:checked`) as HTMLInputElement).value;
}

/** Fills a row of named figures. Those without a value are left out. */
export function showFigures(list: HTMLElement, figures: Readonly<Record<string, string | undefined>>): void {
  const items = Object.entries(figures).flatMap(([name, value]) =>
    value === undefined ? [] : make('div', {}, make('dt', {}, name), make('dd', {}, value)),
  );
  list.replaceChildren(...items);
}

/** Shows messages in a box, which is hidden when there are none. */
export function showMessages(box: HTMLElement, tone: 'error' | 'warning', messages: readonly string[]): void {
  box.dataset.tone = tone;
  // A screen reader reads an alert aloud each time that it is written.
  if (box.textContent !== messages.join('')) box.replaceChildren(...messages.map((words) => make('p', {}, words)));
}

export type Phase = 'running' | 'paused' | 'done' | 'doubtful' | 'failed';

export function showPhase(badge: HTMLElement, phase: Phase, words: string): void {
  badge.dataset.phase = phase;
  if (badge.textContent !== words) badge.textContent = words;
}
