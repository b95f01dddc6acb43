/** `ergodic info`: a model's sizes and structure, and its drawing. */
import type { Command } from 'commander';
import {
  type Annotations,
  drawDot,
  drawSvg,
  InputError,
  type Model,
  markovBlanket,
  type Network,
  outlineOf,
  parameterCount,
  query,
  recordInOrder,
  reorder,
  separated,
  treewidth,
} from '../../index.ts';
import { type EvidenceFlags, evidenceOf, nameList, withEvidenceOptions } from '../evidence.ts';
import { writeWhole } from '../files/files.ts';
import { type FormatFlags, formatOption, loadModel } from '../files/model-file.ts';
import { jsonOption, repeated } from '../options.ts';
import { aligned, counted } from '../report.ts';
import { conclude, print, printJson, runTask } from '../terminal.ts';

interface InfoFlags extends EvidenceFlags, FormatFlags {
  readonly variables?: boolean;
  readonly blanket?: readonly string[];
  readonly independent?: readonly string[];
  readonly from?: readonly string[];
  readonly given?: readonly string[];
  readonly order?: readonly string[];
  readonly svg?: string;
  readonly dot?: string;
  readonly marginals?: boolean;
  readonly json?: boolean;
}

/** One answer, as fields of the JSON result and as lines to read. */
interface InfoSection {
  readonly fields: Readonly<Record<string, unknown>>;
  readonly lines: readonly string[];
}

const KINDS = { network: 'Bayesian network', field: 'Markov random field', dynamic: 'dynamic Bayesian network' };
const MAX_STATES_LISTED = 12;

const listed = (names: readonly string[]): string => (names.length > 0 ? names.join(', ') : 'none');

const indented = (rows: readonly (readonly string[])[]): string[] => aligned(rows).map((line) => `  ${line}`);

function summary(model: Model): InfoSection {
  const { name, kind, variables } = model;
  const continuous = variables.filter(({ states }) => states.length === 0).length;
  const largest = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), 0);
  const nodes = model.kind === 'field' ? undefined : model.kind === 'network' ? model.nodes : model.transition;
  const figures = {
    variables: variables.length,
    continuous,
    mostStates: largest(variables.map(({ states }) => states.length)),
    [nodes ? 'arcs' : 'edges']: outlineOf(model).edges.length,
    ...(nodes && { mostParents: largest(nodes.map(({ parents, inputs }) => parents.length + inputs.length)) }),
    ...(model.kind === 'field' && { factors: model.factors.length }),
    parameters: parameterCount(model),
    ...(model.kind === 'dynamic' ? { lags: model.lags } : { treewidth: treewidth(model) }),
  };
  const rows = Object.entries(figures)
    .filter(([key, value]) => value > 0 || (key !== 'continuous' && key !== 'mostStates'))
    .map(([key, value]) => [
      key.replace(/[A-Z]/, ' $&').toLowerCase(),
      `${key === 'treewidth' ? 'at most ' : ''}${counted(value)}`,
    ]);
  return { fields: { name, kind, ...figures }, lines: [`${name}: ${KINDS[kind]}`, ...indented(rows)] };
}

function variableList(model: Model): InfoSection {
  const { variables, edges, directed } = outlineOf(model);
  const linked = variables.map((): string[] => []);
  for (const [from, to] of edges) {
    linked[to].push(variables[from].name);
    if (!directed) linked[from].push(variables[to].name);
  }
  const relation = directed ? 'parents' : 'neighbours';
  const statesOf = (states: readonly string[]): string => {
    if (states.length === 0) return 'continuous';
    return states.length > MAX_STATES_LISTED
      ? `${states[0]}, ..., ${states.at(-1)} (${states.length})`
      : listed(states);
  };
  const rows = model.variables.map(({ name, states }, v) => [name, statesOf(states), linked[v].join(', ')]);
  return {
    fields: { nodes: model.variables.map(({ name, states }, v) => ({ name, states, [relation]: linked[v] })) },
    lines: indented([['variable', 'states', relation], ...rows]),
  };
}

function blankets(model: Model, names: readonly string[]): InfoSection {
  const found = names.map((name): [string, string[]] => [name, markovBlanket(model, name)]);
  return {
    fields: { blankets: recordInOrder(found) },
    lines: found.map(([name, blanket]) => `Markov blanket of ${name}: ${listed(blanket)}`),
  };
}

function independence(model: Model, flags: InfoFlags): InfoSection {
  const [first, second, given] = [flags.independent, flags.from, flags.given].map((names) => nameList(model, names));
  if (first.length === 0 || second.length === 0) {
    throw new InputError(
      'a question of independence needs two sides: --independent A --from B, and optionally --given C',
    );
  }
  if (model.kind === 'dynamic') throw new InputError('--independent needs a network or a field, not a dynamic network');
  const independent = separated(model, first, second, given);
  const verdict = `${independent ? '' : 'not '}${model.kind === 'network' ? 'd-separated' : 'separated'}`;
  const condition = given.length > 0 ? ` given ${listed(given)}` : '';
  const meaning = independent ? 'so they are independent' : 'so they may depend on each other';
  return {
    fields: { independence: { first, second, given, independent } },
    lines: [`${listed(first)} and ${listed(second)} are ${verdict}${condition}, ${meaning}`],
  };
}

function reordering(before: Model, after: Network): InfoSection {
  const [old, rebuilt] = [before, after].map((model) => ({
    arcs: outlineOf(model).edges.length,
    parameters: parameterCount(model),
  }));
  const nameOf = (v: number): string => after.variables[v].name;
  const nodes = after.order.map((v) => ({ name: nameOf(v), parents: after.nodes[v].parents.map(nameOf) }));
  const sizes = `${counted(rebuilt.arcs)} arcs and ${counted(rebuilt.parameters)} parameters`;
  return {
    fields: { reordered: { ...rebuilt, nodes } },
    lines: [
      `In this order: ${sizes}, against ${counted(old.arcs)} and ${counted(old.parameters)}`,
      ...indented([['variable', 'parents'], ...nodes.map(({ name, parents }) => [name, listed(parents)])]),
    ],
  };
}

async function annotationsOf(model: Model, flags: InfoFlags): Promise<Annotations> {
  const evidence = await evidenceOf(flags, model);
  if (Object.keys(evidence).length === 0 && !flags.marginals) return {};
  if (flags.svg === undefined && (flags.dot === undefined || flags.marginals)) {
    throw new InputError(
      'evidence and --marginals go into a drawing: add --svg FILE, or use "ergodic query" for a table',
    );
  }
  if (model.kind === 'dynamic')
    throw new InputError('a dynamic network is drawn without posteriors; use "ergodic filter" for those');
  if (flags.svg === undefined) return { evidence };
  const result = await runTask(({ signal }) => query(model, { evidence, signal }));
  conclude(result.warnings, result.diagnostics.converged);
  return { ...result, evidence };
}

async function info(argument: string, flags: InfoFlags): Promise<void> {
  const model = await loadModel(argument, { format: flags.format });
  const sections = [summary(model)];
  let drawn = model;
  if (flags.variables) sections.push(variableList(model));
  if (flags.blanket) sections.push(blankets(model, nameList(model, flags.blanket)));
  if (flags.independent || flags.from || flags.given) sections.push(independence(model, flags));
  if (flags.order) {
    if (model.kind !== 'network') throw new InputError(`--order needs a Bayesian network, not a ${KINDS[model.kind]}`);
    drawn = reorder(model, nameList(model, flags.order));
    sections.push(reordering(model, drawn));
  }
  const annotations = await annotationsOf(model, flags);
  if (flags.svg !== undefined) await writeWhole(flags.svg, await drawSvg(drawn, annotations));
  if (flags.dot !== undefined) await writeWhole(flags.dot, drawDot(drawn, annotations));
  if (flags.json) printJson(Object.assign({}, ...sections.map((section) => section.fields)));
  else print(sections.map((section) => section.lines.join('\n')).join('\n\n'));
}

export function addInfo(program: Command): void {
  const command = program
    .command('info')
    .description("a model's sizes, treewidth, blankets and independences, and a drawing")
    .argument('<model>', 'a model file or the name of a built-in example')
    .addOption(formatOption())
    .option('--variables', 'list the variables with their states and parents')
    .option('--blanket <names>', 'the Markov blanket of each of these variables', repeated)
    .option('--independent <names>', 'whether the graph separates these variables ...', repeated)
    .option('--from <names>', '... from these', repeated)
    .option('--given <names>', '... once these are known', repeated)
    .option('--order <names>', 'rebuild the network by adding all its variables in this order', repeated)
    .option('--svg <file>', 'draw the graph, with posteriors if there is evidence')
    .option('--marginals', 'draw the marginals even without evidence')
    .option('--dot <file>', "write the graph in Graphviz's DOT language")
    .addOption(jsonOption());
  withEvidenceOptions(command).action(info);
}
