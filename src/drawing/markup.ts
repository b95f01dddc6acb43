const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** Text that stays text in XML. Characters that XML cannot hold are replaced. */
export function escaped(text: string): string {
  return text.replace(/[&<>"\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, (character) => ENTITIES[character] ?? '\uFFFD');
}

export function rounded(value: number): number {
  return Math.round(value * 10) / 10;
}

/** `content` is markup already. */
export function element(tag: string, attributes: Readonly<Record<string, string | number>>, content = ''): string {
  const written = Object.entries(attributes).map(
    ([name, value]) => ` ${name}="${typeof value === 'number' ? rounded(value) : escaped(value)}"`,
  );
  return `<${tag}${written.join('')}${content === '' ? '/>' : `>${content}</${tag}>`}`;
}

export function text(className: string, x: number, y: number, words: string): string {
  return element('text', { class: className, x, y }, escaped(words));
}

export function tooltip(words: string): string {
  return element('title', {}, escaped(words));
}
