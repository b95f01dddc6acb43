import { expectWithinErrors } from './error-bound.ts';

/** Every marginal, mean and log evidence of a result is within its own standard errors of the truth. */
export function expectAgreement(estimate, truth, options = {}) {
  const { marginals, standardErrors, moments, logEvidence, logEvidenceError } = estimate;
  const comparisons = [
    ...Object.entries(marginals).flatMap(([name, states]) =>
      Object.entries(states).map(([state, p]) => [p, truth.marginals[name][state], standardErrors[name][state]]),
    ),
    ...Object.entries(moments).map(([name, { mean, standardError }]) => [
      mean,
      truth.moments[name].mean,
      standardError,
    ]),
  ];
  // The log evidence is summed in float32, which its standard error leaves out.
  if (logEvidence !== null && truth.logEvidence !== undefined)
    comparisons.push([logEvidence, truth.logEvidence, logEvidenceError + 2e-6]);
  expectWithinErrors(comparisons, { rounding: 5e-9, ...options });
}

/** Findings by index as evidence by name. */
export function evidenceOf({ variables }, findings) {
  const observation = ({ states }, finding) =>
    finding.type === 'state'
      ? states[finding.state]
      : { likelihood: Object.fromEntries(states.map((state, k) => [state, finding.weights[k]])) };
  return Object.fromEntries(
    [...findings].map(([v, finding]) => [variables[v].name, observation(variables[v], finding)]),
  );
}
