/** Steps that draw from a factor, or weigh by one. The variable that is drawn is the last of the factor's scope. */

import { largest } from '../../math/log-space.ts';
import { logEntriesOf } from '../../model/log-factors.ts';
import type { Factor } from '../../model/types.ts';
import type { ProgramBuilder } from '../steps/builder.ts';
import { LOG_ZERO } from '../steps/layouts.ts';
import { type Step, step } from '../steps/program.ts';
import { aliasTable, aliasWidth, forcedStates } from './alias.ts';

export function logFactor(factor: Factor): Factor {
  return { scope: factor.scope, values: logEntriesOf(factor) };
}

/** A log as the kernels hold it, with a finite stand-in for log 0. */
export function storedLog(log: number): number {
  return Math.max(LOG_ZERO, log);
}

function addLogTable(builder: ProgramBuilder, logs: Float64Array): number {
  const data = new Float32Array(logs.length);
  for (let i = 0; i < data.length; i++) data[i] = storedLog(logs[i]);
  return builder.addTable(data);
}

/** Draws `variable` from the row of `values` that the states of `given` pick. */
export function drawStep(
  builder: ProgramBuilder,
  variable: number,
  given: readonly number[],
  values: Float64Array,
): Step {
  const states = builder.sizes[variable];
  const forced = forcedStates(values, states);
  if (forced) return step('lookUp', { row: builder.rowIndex(builder.addTable(forced), given, 1), variable });
  const width = aliasWidth(states);
  const row = builder.rowIndex(builder.addTable(aliasTable(values, states)), given, width);
  return step('draw', { row, variable, mask: width - 1 });
}

/** @param logs a factor of logs, with no observed variable in its scope */
export function weighStep(builder: ProgramBuilder, logs: Factor): Step {
  return step('weigh', { row: builder.rowIndex(addLogTable(builder, logs.values), logs.scope, 1) });
}

/** Sets the scores of a variable's states to the sum of factors of logs. With `adding`, adds that sum to them. */
export function scoreSteps(builder: ProgramBuilder, variable: number, logs: readonly Factor[], adding = false): Step[] {
  const states = builder.reserveScores(builder.sizes[variable]);
  return logs.map(({ scope, values }, i) => {
    const row = builder.rowIndex(addLogTable(builder, values), scope.slice(0, -1), states);
    return step(i > 0 || adding ? 'addScores' : 'setScores', { row, states });
  });
}

/** @param weighted whether the weight is multiplied by the sum of the scores' exponentials */
export function drawFromScoresStep(builder: ProgramBuilder, variable: number, weighted: boolean): Step {
  const states = builder.reserveScores(builder.sizes[variable]);
  return step('drawFromScores', { variable, states, weighted: Number(weighted) });
}

/**
 * Adds up the factors of logs that have the same scope. Each sum is shifted to a largest entry of 0, so that float32
 * log weights stay small. `logScale` is the total of what was taken out.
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
    const max = largest(values);
    logScale += max;
    if (scope.length > 0) logs.push({ scope, values: values.map((log) => log - max) });
  }
  return { logs, logScale };
}
