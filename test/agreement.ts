import { expect } from 'vitest';

/** The largest gap between two results' marginals and means, in the first one's standard errors. */
export function largestDeviation(estimate, truth) {
  const gaps = Object.entries(estimate.marginals).flatMap(([name, states]) =>
    Object.entries(states).map(([state, p]) => [
      p - truth.marginals[name][state],
      estimate.standardErrors[name][state],
    ]),
  );
  for (const [name, { mean, standardError }] of Object.entries(estimate.moments)) {
    gaps.push([mean - truth.moments[name].mean, standardError]);
  }
  expect(gaps.length).toBeGreaterThan(0);
  return Math.max(...gaps.map(([gap, error]) => Math.abs(gap) / (error + 1e-9)));
}

/** Every estimate is within so many of its own standard errors of the truth. */
export function expectAgreement(estimate, truth, errors = 5) {
  expect(largestDeviation(estimate, truth)).toBeLessThan(errors);
  if (estimate.logEvidence === null || truth.logEvidence === undefined) return;
  expect(Math.abs(estimate.logEvidence - truth.logEvidence)).toBeLessThan(errors * estimate.logEvidenceError + 1e-5);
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
