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

/** Fills a list with options, unless it has them already. Their labels are their values unless `labelOf` is given. */
export function listOptions(
  list: HTMLSelectElement | HTMLDataListElement,
  values: readonly string[],
  labelOf = (value: string): string => value,
): void {
  const options = [...list.options];
  const isListed = (value: string, i: number): boolean =>
    options[i].value === value && options[i].textContent === labelOf(value);
  if (options.length === values.length && values.every(isListed)) return;
  list.replaceChildren();
  for (const value of values) list.append(new Option(labelOf(value), value));
}

/** A row of a table, whose first cell names it. */
export function tableRow(head: Node | string, cells: readonly (HTMLElement | string)[]): HTMLElement {
  const data = cells.map((cell) => (typeof cell === 'string' ? make('td', {}, cell) : cell));
  return make('tr', {}, make('th', { scope: 'row' }, head), ...data);
}

export function tableHead(columns: readonly string[]): HTMLElement {
  return make('tr', {}, ...columns.map((words) => make('th', { scope: 'col' }, words)));
}

/** Has the browser save a file. */
export function download(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  make('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
