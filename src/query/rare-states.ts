/**
 * Resolves the rare states of a target to a relative tolerance. A state's probability is that of the evidence together
 * with the state, over that of the evidence alone. So each state that the main run saw too seldom is added to the
 * evidence of a run of its own, whose proposal then leads to it.
 */
import { indexOfLargest } from '../math/log-space.ts';
import { ImpossibleEvidenceError } from '../model/errors.ts';
import type { Problem } from '../model/problem.ts';
import { ignoreRefusal } from '../model/refusal.ts';
import { configurationLabels, configurationStates } from '../model/rows.ts';
import type { Estimate } from '../statistics/estimates.ts';
import { type Assessment, evidenceOf } from './assessment.ts';
import type { QueryAnswer } from './result.ts';

/** The share of the relative tolerance that the main run's evidence gets, when states are to be resolved after it. */
export const EVIDENCE_SHARE = 0.6;
/** What a sampler's evidence can be off by when all its weights are equal. */
const ROUNDING = 1e-6;

/** Answers a problem with no targets, to a relative tolerance; nothing if there is no time for it. */
export type EvidenceRun = (problem: Problem, relativeTolerance: number) => Promise<QueryAnswer | undefined>;

/** The problem with some variables observed, and the log of the likelihood that the old findings gave those states. */
function withStates(problem: Problem, variables: readonly number[], states: readonly number[]): [Problem, number] {
  const findings = new Map(problem.findings);
  let logLikelihood = 0;
  variables.forEach((v, i) => {
    const finding = findings.get(v);
    if (finding?.type === 'likelihood') logLikelihood += Math.log(finding.weights[states[i]]);
    findings.set(v, { type: 'state', state: states[i] });
  });
  return [{ model: problem.model, findings, targets: [], joint: [] }, logLikelihood];
}

/** Scales the probabilities to sum to one. The likeliest is then known as well as all the others together. */
function normalised({ values, errors }: Estimate): Estimate {
  const total = values.reduce((a, b) => a + b);
  const likeliest = indexOfLargest(values);
  const others = errors.reduce((sum, error, k) => sum + (k === likeliest ? 0 : error), 0);
  return { values: values.map((p) => p / total), errors: errors.with(likeliest, Math.min(errors[likeliest], others)) };
}

class StateResolver {
  readonly warnings: string[] = [];
  samples = 0;
  private readonly logEvidence: number;
  private readonly logEvidenceError: number;

  constructor(
    private readonly problem: Problem,
    assessment: Assessment,
    private readonly tolerance: number,
    private readonly run: EvidenceRun,
  ) {
    const { logEvidence, logEvidenceError } = evidenceOf(assessment.snapshot);
    [this.logEvidence, this.logEvidenceError] = [logEvidence ?? Number.NaN, logEvidenceError ?? 0];
  }

  /** @param variables a target, or those of the joint posterior */
  async resolve(variables: readonly number[], estimate: Estimate): Promise<Estimate> {
    const [values, errors] = [[...estimate.values], [...estimate.errors]];
    const scope = variables.map((v) => this.problem.model.variables[v]);
    let changed = false;
    for (let k = 0; k < values.length; k++) {
      if (errors[k] <= this.tolerance * values[k]) continue;
      const { probability, error, warning } = await this.probabilityOf(variables, configurationStates(scope, k));
      // A run that failed its diagnostics still says more about a state than one that never saw it.
      if (Number.isFinite(probability) && (warning === undefined || values[k] === 0)) {
        [values[k], errors[k], changed] = [probability, error, true];
      }
      const name = configurationLabels(scope, k).map((label, i) => `${scope[i].name}=${label}`);
      if (warning !== undefined) this.warnings.push(`${name.join(', ')} is not resolved: ${warning}`);
    }
    return changed ? normalised({ values, errors }) : estimate;
  }

  private async probabilityOf(
    variables: readonly number[],
    states: readonly number[],
  ): Promise<{ probability: number; error: number; warning?: string }> {
    const { tolerance, logEvidenceError } = this;
    const [problem, logLikelihood] = withStates(this.problem, variables, states);
    const ownTolerance = Math.sqrt(tolerance ** 2 - Math.min(logEvidenceError, EVIDENCE_SHARE * tolerance) ** 2);
    const unknown = { probability: Number.NaN, error: Number.NaN };
    try {
      const answer = await this.run(problem, ownTolerance);
      if (!answer) return { ...unknown, warning: 'no time was left for it' };
      this.samples += answer.samples;
      const probability = Math.exp(logLikelihood + (answer.logEvidence ?? Number.NaN) - this.logEvidence);
      if (Number.isNaN(probability)) return { ...unknown, warning: 'the evidence has no density to compare it with' };
      const error =
        probability * Math.hypot(logEvidenceError, answer.logEvidenceError ?? 0, answer.samples > 0 ? ROUNDING : 0);
      return { probability, error, warning: answer.diagnostics.converged ? undefined : answer.warnings[0] };
    } catch (error) {
      if (error instanceof ImpossibleEvidenceError) return { probability: 0, error: 0 };
      ignoreRefusal(error);
      return { ...unknown, warning: (error as Error).message };
    }
  }
}

/** The assessment with every state of its discrete targets resolved, or else with a warning. Also the samples that took. */
export async function withRareStates(
  problem: Problem,
  assessment: Assessment,
  relativeTolerance: number,
  run: EvidenceRun,
): Promise<{ assessment: Assessment; samples: number }> {
  const resolver = new StateResolver(problem, assessment, relativeTolerance, run);
  const estimates: Estimate[] = [];
  for (const [i, estimate] of assessment.estimates.entries()) {
    const variables = i < problem.targets.length ? [problem.targets[i]] : problem.joint;
    const isDiscrete = assessment.layout.entries[i].possible.length > 0;
    estimates.push(isDiscrete ? await resolver.resolve(variables, estimate) : estimate);
  }
  const [first, ...others] = resolver.warnings;
  const more = others.length > 0 ? ` (nor are ${others.length} more states)` : '';
  const warnings = first === undefined ? assessment.warnings : [...assessment.warnings, first + more];
  const diagnostics = { ...assessment.diagnostics, converged: warnings.length === 0 };
  return { assessment: { ...assessment, estimates, diagnostics, warnings }, samples: resolver.samples };
}
