/** SVG elements as text. */
const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** Escapes text for XML, and replaces the characters that XML cannot hold. */
function escaped(text: string): string {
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

export function rectangle(className: string, x: number, y: number, width: number, height: number): string {
  return element('rect', { class: className, x, y, width, height });
}

export function text(className: string, x: number, y: number, words: string): string {
  return element('text', { class: className, x, y }, escaped(words));
}

export function tooltip(words: string): string {
  return element('title', {}, escaped(words));
}
