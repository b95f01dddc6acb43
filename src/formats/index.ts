/** Model files. Each reader and writer is loaded when it is first needed. */
import { InputError, suggestion } from '../model/errors.ts';
import { checkLimit, LIMITS } from '../model/limits.ts';
import { fail } from '../model/spec/shape.ts';
import { allParents, type Model, type Node } from '../model/types.ts';
import type { Warn } from './models/draft.ts';
import { textOf } from './text.ts';

export { readEvidence } from './evidence.ts';
export { jsonOf } from './json-text.ts';
export { checkFileSize, textOf } from './text.ts';
export { readUaiEvidence, writeMar, writePr } from './uai-results.ts';

export interface FileOptions {
  /** Hears of what is read or written all the same, but may not be what was meant. */
  readonly onWarning?: Warn;
}

export interface ReadOptions extends FileOptions {
  /** Reads a temporal XDSL model as a dynamic network, and not unrolled. */
  readonly dynamic?: boolean;
}

type Reader = (text: string, fileName: string, warn: Warn, dynamic?: boolean) => Model;
type Writer = (model: Model, warn: Warn) => string;

async function xmlReader(): Promise<Reader> {
  const [{ parseXml }, { xdslDynamic, xdslNetwork }, { xmlbifNetwork }] = await Promise.all([
    import('./models/xml.ts'),
    import('./models/xdsl.ts'),
    import('./models/xmlbif.ts'),
  ]);
  return (text, fileName, warn, dynamic) => {
    const root = parseXml(text, fileName);
    if (root.tag === 'smile') return dynamic ? xdslDynamic(root, fileName, warn) : xdslNetwork(root, fileName);
    return root.tag === 'bif'
      ? xmlbifNetwork(root, fileName)
      : fail(fileName, `<${root.tag}> is the root of neither XMLBIF nor XDSL`);
  };
}

interface Format {
  readonly extensions: readonly string[];
  /** A start of a line that gives the format away, where the file's name does not. */
  readonly signature: RegExp;
  readonly reader: () => Promise<Reader>;
  readonly writer?: () => Promise<Writer>;
}

const FORMATS: readonly Format[] = [
  {
    extensions: ['xmlbif', 'xml', 'bifxml'],
    signature: /^\s*</,
    reader: xmlReader,
    writer: async () => (await import('./models/writers/xml.ts')).writeXmlbif,
  },
  {
    extensions: ['xdsl'],
    signature: /^<smile/m,
    reader: xmlReader,
    writer: async () => (await import('./models/writers/xml.ts')).writeXdsl,
  },
  {
    extensions: ['json'],
    signature: /^\s*\{/,
    reader: async () => (await import('./models/json.ts')).parseJson,
    writer: async () => (await import('./models/json.ts')).writeJson,
  },
  {
    extensions: ['dsc'],
    signature: /^belief network/m,
    reader: async () => (await import('./models/dsc.ts')).parseDsc,
  },
  {
    extensions: ['bif'],
    signature: /^(network|variable)\b/m,
    reader: async () => (await import('./models/bif.ts')).parseBif,
    writer: async () => (await import('./models/writers/bif.ts')).writeBif,
  },
  {
    extensions: ['net', 'hugin'],
    signature: /^(net|class|node)\b/m,
    reader: async () => (await import('./models/hugin.ts')).parseHugin,
    writer: async () => (await import('./models/writers/hugin.ts')).writeHugin,
  },
  {
    extensions: ['uai'],
    signature: /^(BAYES|MARKOV)\b/m,
    reader: async () => (await import('./models/uai.ts')).parseUai,
    writer: async () => (await import('./models/writers/uai.ts')).writeUai,
  },
];

function extensionOf(fileName: string): string {
  return (
    fileName
      .toLowerCase()
      .replace(/\.gz$/, '')
      .split(/[./\\]/)
      .at(-1) ?? ''
  );
}

/** aGrUM's XDSL, and the NET of its early versions, have the first parent fastest, against those formats. */
function warnOfAgrum(text: string, fileName: string, model: Model, warn: Warn): void {
  if (model.kind !== 'network' || !/ app="aGrUM|software = "aGrUM [01]\./.test(text)) return;
  const affected = model.nodes.findIndex((node) => node.parents.length > 1);
  if (affected < 0) return;
  warn(
    `${fileName}: aGrUM wrote this file, and may have ordered the rows of nodes with several parents, such as ` +
      `${model.variables[affected].name}, against the format, by which they are read; have it save BIF instead`,
  );
}

/** Reads a model file, gzipped or not. The extension tells the format, or else the first lines do. */
export async function readModel(
  content: string | Uint8Array | ArrayBuffer,
  fileName = 'model',
  options: ReadOptions = {},
): Promise<Model> {
  const { onWarning = () => {} } = options;
  const text = await textOf(content instanceof ArrayBuffer ? new Uint8Array(content) : content, fileName);
  const head = text.slice(0, 4096);
  // Weka saves XMLBIF as .bif.
  const extension = head.trimStart().startsWith('<') ? 'xml' : extensionOf(fileName);
  const format =
    FORMATS.find(({ extensions }) => extensions.includes(extension)) ??
    FORMATS.find(({ signature }) => signature.test(head));
  if (!format)
    fail(
      fileName,
      `not a known format of model; those are ${FORMATS.map(({ extensions }) => `.${extensions[0]}`).join(', ')}`,
    );
  const model = (await format.reader())(text, fileName, onWarning, options.dynamic);
  warnOfAgrum(text, fileName, model, onWarning);
  return model;
}

function storedEntries(model: Model): number {
  if (model.kind === 'field') return model.factors.reduce((sum, { values }) => sum + values.length, 0);
  const entries = (node: Node): number => (node.type === 'table' ? node.probabilities.length : allParents(node).length);
  return (model.kind === 'network' ? model.nodes : model.transition).reduce((sum, node) => sum + entries(node), 0);
}

/** The text of a model, in the format that `format` names (`'bif'`) or has as its extension (`'alarm.bif'`). */
export async function writeModel(model: Model, format: string, options: FileOptions = {}): Promise<string> {
  const extension = extensionOf(format);
  const writer = FORMATS.find(({ extensions }) => extensions.includes(extension))?.writer;
  if (!writer) {
    const written = FORMATS.flatMap((each) => (each.writer ? each.extensions[0] : []));
    const hint = suggestion(extension, extension === 'dsc' ? [] : written) || `; the choices are ${written.join(', ')}`;
    throw new InputError(`cannot write a model as ${JSON.stringify(extension)}${hint}`);
  }
  checkLimit('table entries to write', storedEntries(model), LIMITS.writtenEntries);
  return (await writer())(model, options.onWarning ?? (() => {}));
}
