import { keptEntries, restrict } from '../../factors/tables.ts';
import type { Finding, Findings } from '../../model/problem.ts';
import type { Factor, GaussianNode, Linear, Node } from '../../model/types.ts';
import { type Frame, framed } from '../frame.ts';
import { NO_ROW, type Row, type Script, type Step, shifted, step } from '../steps/program.ts';
import { deterministicSteps, noisyMaxScores } from './compact.ts';
import type { Draw, Plain } from './fuse.ts';
import { chooseStep, drawStep, logFactor, weighStep } from './tables.ts';

/** A deviation of 0 has no density. This one, in the variable's scale, stands in for it. */
const LEAST_DEVIATION = 1e-12;
/** Where the −1 and the coefficients lie in a Gaussian's row: see `continuous.wgsl`. */
const OWN = 3;
const COEFFICIENTS = 4;

/** The steps that draw each node of a network given its parents, or weigh by it. Mixtures must be split first. */
export class NodeSteps {
  /** What has been taken out of the log densities of the observed Gaussians that have steps. */
  logScale = 0;
  private readonly gaussians = new Map<number, Row>();
  private readonly weighed = new Map<number, Step[]>();

  /** @param findings those that hold for every sample; an observed continuous variable is 0 in the frame */
  constructor(
    readonly script: Script,
    private readonly nodes: readonly Node[],
    private readonly findings: Findings,
    private readonly frame: Frame,
  ) {}

  /** A table node with its observed parents sliced out, and with `whole` false its own observed state too. */
  factor(v: number, whole = false): Factor {
    const { parents, probabilities } = this.nodes[v] as Node & { type: 'table' };
    const { sizes, known } = this.script;
    const own = known[v];
    if (whole) known[v] = undefined;
    const factor = restrict({ scope: [...parents, v], values: probabilities }, sizes, known);
    known[v] = own;
    return factor;
  }

  draw(v: number): Step[] {
    const node = this.nodes[v];
    if (node.type === 'gaussian') return [...this.mean(v), step('drawNormal', this.gaussian(v), v)];
    if (node.type === 'deterministic') return deterministicSteps(this.script, node, v);
    if (node.type !== 'table') return [...this.scores(node), chooseStep(this.script, v, false)];
    const { given, values } = this.fusable(v) as Draw;
    return [drawStep(this.script, v, given, values)];
  }

  /** The same as `draw`, in the form that `fusedSteps` takes. */
  fusable(v: number): Draw | Plain {
    if (this.nodes[v].type !== 'table') return { variable: v, steps: this.draw(v) };
    const { scope, values } = this.factor(v, true);
    return { variable: v, given: scope.filter((u) => u !== v), values };
  }

  /** Draws a continuous variable within its observed interval, and weighs by the interval's probability. */
  drawBetween(v: number): Step[] {
    return [...this.mean(v), step('drawNormalBetween', this.gaussian(v), v, this.bounds(v))];
  }

  /** Weighs by the probability or density of the variable's present value. */
  weigh(v: number): Step[] {
    const steps = this.weighed.get(v) ?? this.weighAnew(v);
    this.weighed.set(v, steps);
    return steps;
  }

  /** Multiplies the Gaussian of `child`, which may be `v` itself, into the proposal for `v`. */
  pull(v: number, child: number): Step[] {
    const offset = child === v ? OWN : COEFFICIENTS + this.nodes[child].inputs.indexOf(v);
    return [...this.mean(child), step('addPull', this.gaussian(child), child, offset)];
  }

  /** Where the tables hold the observed interval of a variable. */
  bounds(v: number): number {
    const { low, high } = this.findings.get(v) as Finding & { type: 'interval' };
    const inFrame = (x: number): number =>
      Math.max(-1e18, Math.min(1e18, (x - this.frame.centres[v]) / this.frame.scales[v]));
    // An interval holds its ends, so a point mass on one must not be cut in half.
    const hasPoints = (this.nodes[v] as GaussianNode).rows.some(([{ deviation }]) => deviation === 0);
    const widened = (x: number, side: number): number =>
      hasPoints ? x + side * (3e-7 * Math.abs(x) + 8 * LEAST_DEVIATION) : x;
    return this.script.table(Float32Array.of(widened(inFrame(low), -1), widened(inFrame(high), 1)));
  }

  private weighAnew(v: number): Step[] {
    const { script } = this;
    const node = this.nodes[v];
    const states = script.sizes[v];
    if (node.type === 'gaussian') return [...this.mean(v), step('weighNormal', this.gaussian(v), v)];
    if (node.type === 'table') return [weighStep(script, logFactor(this.factor(v)))];
    if (node.type === 'deterministic') {
      const outcome = script.addVariable(states);
      const agrees = (both: number): number => Number(both % states === Math.floor(both / states));
      const values = Float64Array.from({ length: states * states }, (_, both) => agrees(both));
      const same = restrict({ scope: [outcome, v], values }, script.sizes, script.known);
      return [...deterministicSteps(script, node, outcome), weighStep(script, logFactor(same))];
    }
    const known = script.known[v];
    const recall = known ? [step('lookUp', { base: script.table(Uint32Array.from(known)), terms: [] }, v)] : [];
    return [...recall, ...this.scores(node), step('weighScores', script.rowOf(0, [v], 1), states)];
  }

  /** Leaves the log probabilities of a node's states, up to a constant, in the scores. */
  private scores(node: Exclude<Node, { type: 'table' | 'deterministic' | 'gaussian' }>): Step[] {
    if (node.type === 'noisy-max') return noisyMaxScores(this.script, node);
    const linear = (at: (configuration: number) => Linear): Step[] => {
      const row = this.script.numbers(node.parents, 1 + node.inputs.length, (configuration) => {
        const { intercept, coefficients } = framed(at(configuration), node.inputs, this.frame);
        return [intercept, ...coefficients];
      });
      return [step('add', row), ...this.inputs(node, shifted(row, 1))];
    };
    const keep = (k: number): Step => step('keepScore', NO_ROW, k);
    if (node.type === 'softmax') {
      this.script.scored(node.rows[0].length);
      return node.rows[0].flatMap((_, k) => [...linear((configuration) => node.rows[configuration][k]), keep(k)]);
    }
    const last = node.type === 'probit' ? [step('probitScores', NO_ROW)] : [keep(0), keep(1)];
    return [...linear((configuration) => node.rows[configuration]), ...last];
  }

  private inputs({ inputs }: Node, coefficients: Row): Step[] {
    return inputs.map((input, j) => step('addInput', shifted(coefficients, j), input));
  }

  private mean(v: number): Step[] {
    return this.inputs(this.nodes[v], shifted(this.gaussian(v), COEFFICIENTS));
  }

  private gaussian(v: number): Row {
    const made = this.gaussians.get(v);
    if (made) return made;
    const { parents, inputs, rows } = this.nodes[v] as GaussianNode;
    const scale = this.frame.scales[v];
    const deviationOf = (configuration: number): number =>
      Math.max(LEAST_DEVIATION, rows[configuration][0].deviation / scale);
    const logPeakOf = (configuration: number): number =>
      -Math.log(deviationOf(configuration) * scale * Math.sqrt(2 * Math.PI));
    // A float32 sum of many log densities stays precise only near 0, so the value that each is expected to have is taken out.
    let typical = 0;
    if (this.findings.get(v)?.type === 'value') {
      const peaks = Float64Array.from(keptEntries(parents, this.script.sizes, this.script.known), logPeakOf);
      typical = peaks.reduce((a, b) => a + b) / peaks.length - 0.5;
    }
    this.logScale += typical;
    const numbersAt = (configuration: number): number[] => {
      const [component] = rows[configuration];
      const { intercept, coefficients } = framed(component, inputs, this.frame);
      return [
        (intercept - this.frame.centres[v]) / scale,
        deviationOf(configuration),
        logPeakOf(configuration) - typical,
        -1,
        ...coefficients.map((c) => c / scale),
      ];
    };
    const row = this.script.numbers(parents, COEFFICIENTS + inputs.length, numbersAt);
    this.gaussians.set(v, row);
    return row;
  }
}
