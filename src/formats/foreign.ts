/** Model files of other tools that are recognised only to be refused, with the name of the tool and the way round. */
import { fail } from '../model/spec/shape.ts';

interface ForeignFormat {
  readonly name: string;
  readonly extensions: readonly string[];
  /** Recognises a text format by its first lines. */
  readonly signature?: RegExp;
  readonly advice: string;
}

const THROUGH_GENIE = 'open it in GeNIe, and save it as XDSL';

const FOREIGN_FORMATS: readonly ForeignFormat[] = [
  { name: "Netica's DNET", extensions: ['dne', 'dnet'], signature: /~->\[DNET-\d/, advice: THROUGH_GENIE },
  { name: "Netica's binary", extensions: ['neta'], advice: `have Netica save it as .dne, then ${THROUGH_GENIE}` },
  { name: "GeNIe's old DSL", extensions: ['dsl'], signature: /^net \w+\s*\{\s*HEADER\s*=/, advice: THROUGH_GENIE },
  { name: "Hugin's binary", extensions: ['hkb'], advice: 'have Hugin save it as NET' },
  { name: "R's own", extensions: ['rds', 'rda', 'rdata'], advice: "load it in R, and call bnlearn's write.bif" },
];

/** @param head the file's first lines, once they are known to be text */
export function refuseForeign(fileName: string, extension: string, head = ''): void {
  const format = FOREIGN_FORMATS.find((each) => each.extensions.includes(extension) || each.signature?.test(head));
  if (format) fail(fileName, `${format.name} format is not read; ${format.advice}`);
}
