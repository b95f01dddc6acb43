/** XML as a tree of elements that know their lines, for the readers of XMLBIF and XDSL. */
import { EntityDecoder } from '@nodable/entities';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { fail, within } from '../../model/spec/shape.ts';
import { placeOf, Scanner } from './scanner.ts';

/** Tags and the names of attributes are in lower case. */
export interface XmlElement {
  readonly tag: string;
  readonly attributes: ReadonlyMap<string, string>;
  readonly children: readonly XmlElement[];
  readonly text: string;
  /** Runs `job`, and puts this element's file and line before the message of an error. */
  at<T>(job: () => T): T;
}

/** What the parser gives with `preserveOrder`: the children under the tag's name, and the attributes under `:@`. */
type OrderedXmlNode = Readonly<Record<string | symbol, unknown>>;

const PLACE = XMLParser.getMetaDataSymbol() as symbol;
/** How many characters entities may add to a document, so that a small file cannot expand into a huge one. */
const MAX_EXPANSION = 100_000;

function elementsOf(items: readonly OrderedXmlNode[], source: string, fileName: string): XmlElement[] {
  return items.flatMap((item): XmlElement | [] => {
    const tag = Object.keys(item).find((key) => key !== ':@') ?? '#text';
    const content = item[tag];
    if (!Array.isArray(content)) return [];
    const start = (item[PLACE] as { startIndex?: number } | undefined)?.startIndex ?? 0;
    const attributes = Object.entries((item[':@'] ?? {}) as Record<string, string>);
    const texts = content.map((part: OrderedXmlNode) => part['#text'] ?? '');
    return {
      tag: tag.toLowerCase(),
      attributes: new Map(attributes.map(([key, value]) => [key.slice(1).toLowerCase(), value])),
      children: elementsOf(content, source, fileName),
      text: texts.join(' ').trim(),
      at: <T>(job: () => T) => within(() => placeOf(source, fileName, start), job),
    };
  });
}

/** The root element of a document. */
export function parseXml(text: string, fileName: string): XmlElement {
  // JavaBayes wrote its declaration in upper case. The parser counts positions as if lines ended in \n.
  // XMLBIF's own specification writes comments as <!- text ->, and files that follow it do too.
  const source = text
    .replace(/^(\s*)<\?xml[^>]*>/i, '$1')
    .replace(/\r\n?/g, '\n')
    .replace(/<!-(?!-)[^<>]*->/g, (comment) => comment.replace(/.+/g, ''));
  const verdict = XMLValidator.validate(source);
  if (verdict !== true) {
    const open = /^(Invalid '\[|Unclosed tag)/.test(verdict.err.msg);
    if (open) fail(placeOf(source, fileName, source.length), 'the file ends inside an element; is it cut off?');
    fail(`${fileName}:${verdict.err.line}`, `not well-formed XML: ${verdict.err.msg.slice(0, 200)}`);
  }
  const parser = new XMLParser({
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: '@',
    ignorePiTags: true,
    parseTagValue: false,
    captureMetaData: true,
    // The parser's own decoder leaves numeric references, such as &#x3b1;, as they are.
    entityDecoder: new EntityDecoder({ limit: { maxExpandedLength: MAX_EXPANSION, applyLimitsTo: 'all' } }),
  });
  try {
    const [root] = elementsOf(parser.parse(source), source, fileName);
    if (root) return root;
  } catch (error) {
    fail(fileName, `not well-formed XML: ${(error as Error).message.slice(0, 200)}`);
  }
  fail(fileName, 'the XML has no element');
}

export function childrenNamed({ children }: XmlElement, ...tags: string[]): XmlElement[] {
  return children.filter(({ tag }) => tags.includes(tag));
}

export function onlyChild(element: XmlElement, tag: string): XmlElement {
  const found = childrenNamed(element, tag);
  return found.length === 1 ? found[0] : fail('', `<${element.tag}> needs one <${tag}>, and has ${found.length}`);
}

export function idOf({ attributes }: XmlElement): string {
  return attributes.get('id') ?? '';
}

export function wordsOf(element: XmlElement | undefined): string[] {
  return element?.text.match(/\S+/g) ?? [];
}

export function numbersOf({ text }: XmlElement): Float64Array {
  const scanner = new Scanner(text, { marks: ',', comment: '//' });
  const values = scanner.numbers();
  return scanner.done ? values : scanner.unexpected('a number');
}
