/** What an XDSL file says beside its tables: the states of a node, and GeNIe's labels, comments and positions. */
import type { Variable, VariableNotes } from '../../model/types.ts';
import { isLearnedKey } from './learned-properties.ts';
import type { NetworkBuilder } from './network-builder.ts';
import { numericStates, stateNumberOf } from './numeric-states.ts';
import { childrenNamed, idOf, wordsOf, type XmlElement } from './xml.ts';

/** The style that GeNIe gives a new node. A file that has just this loses nothing when it is written again. */
export const DEFAULT_STYLE: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  interior: { color: 'e5f6f7' },
  outline: { color: '000080' },
  font: { color: '000000', name: 'Arial', size: '8' },
};

const NODE_PARTS = 'state intervals pointvalues parents probabilities resultingstates strengths parameters'.split(' ');

/** Since GeNIe 4, the states of a node with `<intervals>` or `<pointvalues>` need no ids. */
export function statesOf(node: XmlElement): Pick<Variable, 'states' | 'stateLabels'> {
  const elements = childrenNamed(node, 'state');
  const ids = elements.map(idOf);
  const [list] = childrenNamed(node, 'intervals', 'pointvalues');
  const { states, stateLabels } = list
    ? numericStates(idOf(node), ids, { intervals: list.tag === 'intervals', numbers: wordsOf(list).map(stateNumberOf) })
    : { states: ids.map((id, i) => id || `State${i}`), stateLabels: [] };
  return { states, stateLabels: states.map((_, i) => elements[i]?.attributes.get('label') ?? stateLabels[i] ?? '') };
}

const textIn = (element: XmlElement, tag: string): string | undefined => childrenNamed(element, tag)[0]?.text;

/** GeNIe writes a line break in a comment as `\n`. */
const commentIn = (element: XmlElement): string | undefined => textIn(element, 'comment')?.replaceAll('\\n', '\n');

function nodeNotes(node: XmlElement): VariableNotes {
  const label = textIn(node, 'name');
  const notes = { label: label === idOf(node) ? undefined : label, description: commentIn(node) };
  const box = wordsOf(childrenNamed(node, 'position')[0]).map(Number);
  if (box.length !== 4 || !box.every(Number.isFinite)) return notes;
  const [left, top, right, bottom] = box;
  return { ...notes, position: [left, top], size: [right - left, bottom - top] };
}

function hasDefaultStyle({ tag, attributes }: XmlElement): boolean {
  return (
    Object.hasOwn(DEFAULT_STYLE, tag) && [...attributes].every(([key, value]) => DEFAULT_STYLE[tag][key] === value)
  );
}

/** Gives the notes of the nodes by id. Those of the network, and the parts of the file that are omitted, go to `builder`. */
export function readXdslNotes(root: XmlElement, builder: NetworkBuilder): Map<string, VariableNotes> {
  const omitChildren = (element: XmlElement, ...kept: string[]): void => {
    for (const child of element.children) {
      const isEmpty = child.text === '' && child.children.length === 0 && child.attributes.size === 0;
      if (!kept.includes(child.tag) && !isEmpty && !hasDefaultStyle(child)) builder.omitted.add(`<${child.tag}>`);
    }
  };
  omitChildren(root, 'nodes', 'dynamic', 'extensions', 'properties');
  for (const { attributes, text } of childrenNamed(root, 'properties').flatMap(({ children }) => children)) {
    const key = attributes.get('id') ?? '';
    if (isLearnedKey(key)) builder.learned.set(key, text);
    else builder.omitted.add('<properties>');
  }
  for (const node of childrenNamed(root, 'nodes').flatMap(({ children }) => children)) {
    omitChildren(node, ...NODE_PARTS);
    const keys = [node, ...childrenNamed(node, 'state')].flatMap(({ attributes }) => [...attributes.keys()]);
    for (const key of keys) if (!['id', 'label', 'dynamic'].includes(key)) builder.omitted.add(key);
  }
  const notes = new Map<string, VariableNotes>();
  const readGroup = (group: XmlElement): void => {
    omitChildren(group, 'node', 'comment');
    for (const node of childrenNamed(group, 'node')) {
      omitChildren(node, 'name', 'comment', 'position');
      notes.set(idOf(node), nodeNotes(node));
    }
    childrenNamed(group, 'submodel').forEach(readGroup);
  };
  for (const genie of childrenNamed(root, 'extensions').flatMap((each) => childrenNamed(each, 'genie'))) {
    const label = genie.attributes.get('name');
    builder.notes = { label: label === idOf(root) ? undefined : label, description: commentIn(genie) };
    readGroup(genie);
  }
  return notes;
}
