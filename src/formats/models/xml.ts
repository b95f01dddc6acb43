import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { fail, within } from '../../model/spec/shape.ts';
import { placeOf, Scanner } from './scanner.ts';

/** Tags and the names of attributes are in lower case. */
export interface Element {
  readonly tag: string;
  readonly attributes: ReadonlyMap<string, string>;
  readonly children: readonly Element[];
  readonly text: string;
  /** Runs a job whose errors belong to this element's line. */
  at<T>(job: () => T): T;
}

type Parsed = Readonly<Record<string | symbol, unknown>>;

const PLACE = XMLParser.getMetaDataSymbol() as symbol;
const XML_ENTITIES = { amp: '&', apos: "'", gt: '>', lt: '<', quot: '"' };

function elementsOf(items: readonly Parsed[], source: string, fileName: string): Element[] {
  return items.flatMap((item): Element[] => {
    const tag = Object.keys(item).find((key) => key !== ':@') ?? '#text';
    const content = item[tag];
    if (!Array.isArray(content)) return [];
    const start = (item[PLACE] as { startIndex?: number } | undefined)?.startIndex ?? 0;
    const attributes = Object.entries((item[':@'] ?? {}) as Record<string, string>);
    return [
      {
        tag: tag.toLowerCase(),
        attributes: new Map(attributes.map(([key, value]) => [key.slice(1).toLowerCase(), value])),
        children: elementsOf(content, source, fileName),
        text: content
          .map((part: Parsed) => part['#text'] ?? '')
          .join(' ')
          .trim(),
        at: (job) => within(() => placeOf(source, fileName, start), job),
      },
    ];
  });
}

/** The root element of a document. */
export function parseXml(text: string, fileName: string): Element {
  // JavaBayes wrote its declaration in upper case. The parser counts positions as if lines ended in \n.
  const source = text.replace(/^(\s*)<\?xml[^>]*>/i, '$1').replace(/\r\n?/g, '\n');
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
    // Given as a table, this turns on numeric references without HTML's names.
    htmlEntities: XML_ENTITIES as never,
  });
  try {
    const [root] = elementsOf(parser.parse(source), source, fileName);
    if (root) return root;
  } catch (error) {
    fail(fileName, `not well-formed XML: ${(error as Error).message.slice(0, 200)}`);
  }
  fail(fileName, 'the XML has no element');
}

export function childrenNamed({ children }: Element, ...tags: string[]): Element[] {
  return children.filter(({ tag }) => tags.includes(tag));
}

export function onlyChild(element: Element, tag: string): Element {
  const found = childrenNamed(element, tag);
  return found.length === 1 ? found[0] : fail('', `<${element.tag}> needs one <${tag}>, and has ${found.length}`);
}

export function wordsOf(element: Element | undefined): string[] {
  return element?.text.match(/\S+/g) ?? [];
}

export function numbersOf({ text }: Element): Float64Array {
  const scanner = new Scanner(text, { marks: ',', comment: '//' });
  const values = scanner.numbers();
  return scanner.done ? values : scanner.unexpected('a number');
}
