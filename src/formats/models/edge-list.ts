/**
 * Reads an edge list in the layout of the Gset: a line with the numbers of vertices and edges, and then a line for each
 * edge with its two vertices and its weight. It makes no object for an edge, so that millions are read in a second.
 */
import { checkLimit, LIMITS } from '../../model/limits.ts';
import { type EdgeListFormat, edgeList, MAX_EDGE_WEIGHT, MAX_EDGES } from '../../model/spec/edge-list.ts';
import { fail, within } from '../../model/spec/shape.ts';
import type { Field } from '../../model/types.ts';

const NUMBER = String.raw`([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)`;
const GAP = String.raw`[^\S\r\n]`;
const SEPARATOR = `(?:${GAP}*[,;]${GAP}*|${GAP}+)`;
/** A spreadsheet fills a short row with empty cells. */
const EMPTY_CELLS = `(?:[,;]|${GAP})*`;
const COMMENT = String.raw`(?:(?:[#%]|//|c(?![^\s]))[^\r\n]*)?`;
/** Two or three numbers, or none, and then perhaps a comment. */
const LINE = `${GAP}*(?:${NUMBER}${SEPARATOR}${NUMBER}(?:${SEPARATOR}${NUMBER})?${EMPTY_CELLS}|[,;]${EMPTY_CELLS})?${COMMENT}(?:\r\n?|\n|$)`;

const HEADER = 'the numbers of vertices and edges';

/** The lines that hold numbers, in turn. */
class NumberLines {
  private readonly pattern = new RegExp(LINE, 'y');
  private line = 0;

  constructor(
    private readonly text: string,
    private readonly fileName: string,
  ) {}

  get place(): string {
    return `${this.fileName}:${this.line}`;
  }

  /** The numbers are its entries 1 to 3. Nothing, at the end of the file. */
  next(expected: string): RegExpExecArray | undefined {
    const { pattern, text } = this;
    while (pattern.lastIndex < text.length) {
      const start = pattern.lastIndex;
      const match = pattern.exec(text);
      this.line++;
      if (!match) {
        const [found] = text.slice(start, start + 60).split(/[\r\n]/);
        fail(this.place, `expected ${expected}, not ${JSON.stringify(found)}`);
      }
      if (match[1] !== undefined) return match;
    }
  }
}

function readHeader(lines: NumberLines): { vertices: number; edges: number } {
  const header = lines.next(HEADER);
  const [vertices, edges] = [Number(header?.[1]), Number(header?.[2])];
  if (
    header?.[3] !== undefined ||
    !(Number.isInteger(vertices) && vertices > 0 && Number.isInteger(edges) && edges >= 0)
  ) {
    fail(lines.place, `an edge list starts with a line that has ${HEADER}`);
  }
  within(lines.place, () => {
    checkLimit('vertices', vertices, LIMITS.variables);
    checkLimit('edges', edges, MAX_EDGES);
  });
  return { vertices, edges };
}

/** Vertices are numbered from 1, or from 0 if there is a vertex 0. A list with no weights has weights of 1. */
export function parseEdgeList(text: string, fileName: string, format: EdgeListFormat): Field {
  const lines = new NumberLines(text.replaceAll('\u2212', '-'), fileName);
  const { vertices, edges } = readHeader(lines);
  const [from, to, weights] = [new Uint32Array(edges), new Uint32Array(edges), new Float64Array(edges)];
  let [hasZero, hasLast] = [false, false];
  const vertexOf = (word: string): number => {
    const vertex = Number(word);
    hasZero ||= vertex === 0;
    hasLast ||= vertex === vertices;
    if (Number.isInteger(vertex) && vertex >= 0 && vertex <= vertices && !(hasZero && hasLast)) return vertex;
    fail(lines.place, `there is no vertex ${word}: they are 1 to ${vertices}, or 0 to ${vertices - 1}`);
  };
  let isWeighted: boolean | undefined;
  const expected = 'two vertices and a weight';
  for (let e = 0; e < edges; e++) {
    const numbers = lines.next(expected);
    if (!numbers) fail(fileName, `the file ends after ${e} of the ${edges} edges that its first line gives`);
    isWeighted ??= numbers[3] !== undefined;
    if (isWeighted !== (numbers[3] !== undefined)) fail(lines.place, 'some edges have a weight, and some have none');
    from[e] = vertexOf(numbers[1]);
    to[e] = vertexOf(numbers[2]);
    weights[e] = isWeighted ? Number(numbers[3]) : 1;
    if (Math.abs(weights[e]) > MAX_EDGE_WEIGHT) fail(lines.place, `a weight must be within ±${MAX_EDGE_WEIGHT}`);
  }
  if (lines.next(expected)) fail(lines.place, `there are more than the ${edges} edges that the first line gives`);
  const name = fileName.replace(/^.*[/\\]/, '').replace(/\.\w+(\.gz)?$/i, '');
  return edgeList({ format, vertices, from, to, weights, firstVertex: hasZero ? 0 : 1, name });
}
