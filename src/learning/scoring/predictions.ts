/** Compares the predictions of one target with the cells of its column, a batch of rows at a time. */
import { recordInOrder } from '../../model/key-order.ts';
import { isContinuous, type Variable } from '../../model/types.ts';
import type { AnswerBatch } from '../../query/case-columns.ts';

export interface TargetScore {
  /** The rows that have both a cell for the target and a prediction. With none, the figures are NaN. */
  readonly rows: number;
  /** Of a discrete target, the share of rows in which the most probable state is the row's own. */
  readonly accuracy?: number;
  /** Of a discrete target, the mean of −log P(the row's own state), as a natural log. */
  readonly logLoss?: number;
  /** Of a discrete target, the number of rows for each actual state and then each predicted one. */
  readonly confusion?: Readonly<Record<string, Readonly<Record<string, number>>>>;
  /** Of a continuous target, for its posterior mean. */
  readonly rootMeanSquareError?: number;
}

export class PredictionTally {
  /** The rows that have a cell for the target, and whose other cells have probability 0. */
  unpredicted = 0;
  private rows = 0;
  /** The sum of the log losses, or of the squared errors. */
  private loss = 0;
  /** A row for each actual state. */
  private readonly confusion: Float64Array[];

  constructor(readonly variable: Variable) {
    this.confusion = variable.states.map(() => new Float64Array(variable.states.length));
  }

  add({ rows, findings, marginals, moments }: AnswerBatch): void {
    const { name, states } = this.variable;
    const cells = findings[name];
    const answers = isContinuous(this.variable) ? [moments[name].mean] : states.map((state) => marginals[name][state]);
    for (let row = 0; row < rows; row++) {
      const actual = cells[row];
      if (Number.isNaN(actual)) continue;
      if (Number.isNaN(answers[0][row])) this.unpredicted++;
      else if (states.length === 0) this.addLoss((answers[0][row] - actual) ** 2);
      else this.addState(answers, row, actual);
    }
  }

  finish(): TargetScore {
    const { rows, loss, confusion, variable } = this;
    if (isContinuous(variable)) return { rows, rootMeanSquareError: Math.sqrt(loss / rows) };
    const byState = <T>(entry: (state: number) => T): Record<string, T> =>
      recordInOrder(variable.states.map((name, state) => [name, entry(state)]));
    return {
      rows,
      accuracy: confusion.reduce((sum, counts, state) => sum + counts[state], 0) / rows,
      logLoss: loss / rows,
      confusion: byState((actual) => byState((predicted) => confusion[actual][predicted])),
    };
  }

  private addLoss(loss: number): void {
    this.rows++;
    this.loss += loss;
  }

  private addState(probabilities: readonly ArrayLike<number>[], row: number, actual: number): void {
    let predicted = 0;
    for (let state = 1; state < probabilities.length; state++) {
      if (probabilities[state][row] > probabilities[predicted][row]) predicted = state;
    }
    this.confusion[actual][predicted]++;
    this.addLoss(-Math.log(probabilities[actual][row]));
  }
}
