/** `readModel` and `writeModel`, and the table of formats. Each reader and writer is loaded when it is first needed. */
import { InputError, quoteSome, suggestion } from '../model/errors.ts';
import { checkLimit, LIMITS } from '../model/limits.ts';
import { EDGE_LIST_FORMATS, type EdgeListFormat } from '../model/spec/edge-list.ts';
import { fail } from '../model/spec/shape.ts';
import { allParents, type Model, type Node } from '../model/types.ts';
import { checkOptions, type OptionChecks, option } from '../runtime/options.ts';
import { readGarbled } from './encoding.ts';
import { refuseForeign } from './foreign.ts';
import type { Warn } from './models/network-builder.ts';
import { decodeFile } from './text.ts';

export { readEvidence } from './evidence.ts';
export { jsonOf } from './json-text.ts';
export { checkFileSize, textOf } from './text.ts';
export { readUaiEvidence, writeMar, writePr } from './uai-results.ts';

export interface FileOptions {
  /** Called for anything that is read or written, but may not be what was meant. */
  readonly onWarning?: Warn;
}

export interface ReadOptions extends FileOptions {
  /** Reads a temporal XDSL model as a dynamic network, and not unrolled. */
  readonly dynamic?: boolean;
  /** Reads the file as an edge list of this kind, whatever its name. */
  readonly format?: EdgeListFormat;
}

const FILE_OPTIONS: OptionChecks<FileOptions> = { onWarning: option.function };
const READ_OPTIONS: OptionChecks<ReadOptions> = {
  ...FILE_OPTIONS,
  dynamic: option.boolean,
  format: option.choice('format of edge list', EDGE_LIST_FORMATS),
};

type ModelReader = (text: string, fileName: string, warn: Warn, dynamic?: boolean) => Model;
type ModelWriter = (model: Model, warn: Warn) => string;

async function xmlReader(): Promise<ModelReader> {
  const [{ parseXml }, { xdslDynamic, xdslNetwork }, { xmlbifNetwork }] = await Promise.all([
    import('./models/xml.ts'),
    import('./models/xdsl.ts'),
    import('./models/xmlbif.ts'),
  ]);
  return (text, fileName, warn, dynamic) => {
    const root = parseXml(text, fileName);
    if (root.tag === 'smile') return dynamic ? xdslDynamic(root, fileName, warn) : xdslNetwork(root, fileName, warn);
    if (root.tag === 'bif' || root.tag === 'network') return xmlbifNetwork(root, fileName, warn);
    return fail(fileName, `<${root.tag}> is the root of neither XMLBIF nor XDSL`);
  };
}

interface ModelFormat {
  readonly extensions: readonly string[];
  /** Recognises the format by the file's first lines, when its extension is not known. */
  readonly signature: RegExp;
  readonly reader: () => Promise<ModelReader>;
  readonly writer?: () => Promise<ModelWriter>;
}

const FORMATS: readonly ModelFormat[] = [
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
  const unzipped = fileName.toLowerCase().replace(/\.gz$/, '');
  return unzipped.split(/[./\\]/).at(-1) ?? '';
}

/** aGrUM's XDSL, and the NET of its early versions, have the first parent fastest, contrary to those formats. */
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
  checkOptions('readModel', options, READ_OPTIONS);
  const { onWarning = () => {} } = options;
  if (!options.format) refuseForeign(fileName, extensionOf(fileName));
  const bytes = content instanceof ArrayBuffer ? new Uint8Array(content) : content;
  const { text, garbled } = await decodeFile(bytes, fileName);
  if (options.format) return (await import('./models/edge-list.ts')).parseEdgeList(text, fileName, options.format);
  const head = text.slice(0, 4096);
  refuseForeign(fileName, '', head);
  // Weka saves XMLBIF as .bif.
  const extension = head.trimStart().startsWith('<') ? 'xml' : extensionOf(fileName);
  const format =
    FORMATS.find(({ extensions }) => extensions.includes(extension)) ??
    FORMATS.find(({ signature }) => signature.test(head));
  const known = FORMATS.map(({ extensions }) => `.${extensions[0]}`);
  const edgeLists = `An edge list needs --format with one of ${EDGE_LIST_FORMATS.join(', ')}`;
  if (!format) fail(fileName, `not a known format of model; those are ${known.join(', ')}. ${edgeLists}`);
  const reader = await format.reader();
  const read = (): Model => reader(text, fileName, onWarning, options.dynamic);
  const model = garbled ? readGarbled(text, fileName, read) : read();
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
  checkOptions('writeModel', options, FILE_OPTIONS);
  const extension = extensionOf(format);
  const writer = FORMATS.find(({ extensions }) => extensions.includes(extension))?.writer;
  if (!writer) {
    const written = FORMATS.flatMap((each) => (each.writer ? each.extensions[0] : []));
    const hint = suggestion(extension, extension === 'dsc' ? [] : written) || `; the choices are ${written.join(', ')}`;
    throw new InputError(`cannot write a model as ${JSON.stringify(extension)}${hint}`);
  }
  checkLimit('table entries to write', storedEntries(model), LIMITS.writtenEntries);
  const { onWarning = () => {} } = options;
  const text = (await writer())(model, onWarning);
  if (model.omitted?.length) onWarning(`these parts of the model's own file are not kept: ${quoteSome(model.omitted)}`);
  return text;
}
