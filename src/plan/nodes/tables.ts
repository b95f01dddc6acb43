/** Steps that draw from a factor, or weigh by one. The variable that is drawn is the last of the factor's scope. */
import type { Factor } from '../../model/types.ts';
import { LOG_ZERO, NO_ROW, type Script, type Step, step } from '../steps/program.ts';
import { aliasTable, aliasWidth, forcedStates } from './alias.ts';

export function logFactor({ scope, values }: Factor): Factor {
  return { scope, values: values.map(Math.log) };
}

/** Logs as the kernels hold them, with a finite stand-in for log 0. */
export function storedLog(log: number): number {
  return Math.max(LOG_ZERO, log);
}

/** Draws `variable` from the row of `values` that the states of `given` pick. */
export function drawStep(script: Script, variable: number, given: readonly number[], values: Float64Array): Step {
  const states = script.sizes[variable];
  const forced = forcedStates(values, states);
  if (forced) return step('lookUp', script.rowOf(script.table(forced), given, 1), variable);
  const width = aliasWidth(states);
  return step('draw', script.rowOf(script.table(aliasTable(values, states)), given, width), variable, width - 1);
}

/** @param logs a factor of logs, with no observed variable in its scope */
export function weighStep(script: Script, logs: Factor): Step {
  return step('weigh', script.rowOf(script.table(Float32Array.from(logs.values, storedLog)), logs.scope, 1));
}

/** Sets the scores of a variable to the sum of factors of logs; or, with `started`, adds to them. */
export function scoreSteps(script: Script, variable: number, logs: readonly Factor[], started = false): Step[] {
  const states = script.scored(script.sizes[variable]);
  return logs.map(({ scope, values }, i) => {
    const data = new Float32Array(values.length);
    for (let j = 0; j < data.length; j++) data[j] = storedLog(values[j]);
    const row = script.rowOf(script.table(data), scope.slice(0, -1), states);
    return step(i > 0 || started ? 'addScores' : 'startScores', row, states);
  });
}

export function chooseStep(script: Script, variable: number, weighted: boolean): Step {
  return step('choose', NO_ROW, variable, script.scored(script.sizes[variable]), Number(weighted));
}

/**
 * Sums the factors of logs that have one scope. Each sum is shifted to a largest entry of 0, so that float32 sums stay
 * small; `logScale` is what was taken out.
 */
export function mergedLogs(factors: readonly Factor[]): { logs: Factor[]; logScale: number } {
  const merged = new Map<string, Factor>();
  for (const { scope, values } of factors) {
    const before = merged.get(`${scope}`)?.values;
    merged.set(`${scope}`, { scope, values: before ? values.map((log, i) => log + before[i]) : values });
  }
  const logs: Factor[] = [];
  let logScale = 0;
  for (const { scope, values } of merged.values()) {
    const largest = values.reduce((a, b) => Math.max(a, b));
    logScale += largest;
    if (scope.length > 0) logs.push({ scope, values: values.map((log) => log - largest) });
  }
  return { logs, logScale };
}
