/** The result of `ising` as text and as CSV. */
import { csvLine, describeLattice, type IsingPoint, type IsingResult, type IsingScan } from '../index.ts';
import { aligned, counted, howRun, plural, withError } from './report.ts';

const HEADINGS = {
  energy: 'energy',
  magnetisation: '|magnetisation|',
  signedMagnetisation: 'magnetisation',
  susceptibility: 'susceptibility',
  heatCapacity: 'heat capacity',
  binder: 'Binder cumulant',
};
type FigureName = keyof typeof HEADINGS;
const NAMES = Object.keys(HEADINGS) as FigureName[];

function cell(point: IsingPoint, name: FigureName): string {
  return Number.isNaN(point[name]) ? 'undefined' : withError(point[name], point.standardErrors[name]).join(' ');
}

function scanRows(scan: readonly IsingPoint[], names: readonly FigureName[]): string[][] {
  const rows = scan.map((point) => {
    const { converged, exchangeRate } = point.diagnostics;
    const exchanges = exchangeRate === undefined ? '' : `${Math.round(100 * exchangeRate)}%`;
    const figures = names.map((name) => cell(point, name));
    return [String(point.temperature), ...figures, exchanges, converged ? '' : 'not converged'];
  });
  return [['T', ...names.map((name) => HEADINGS[name]), 'swaps'], ...rows];
}

export function describeIsing(result: IsingResult | IsingScan): string {
  const { field, dimensions, replicas, burnIn, sweeps } = result;
  // A model may have fields of its own.
  const names = NAMES.filter((name) => name !== 'signedMagnetisation' || field !== 0 || dimensions === null);
  const [where, rows] =
    'scan' in result
      ? [plural(result.scan.length, 'temperature'), scanRows(result.scan, names)]
      : [
          `temperature ${result.temperature}`,
          names.map((name) => [HEADINGS[name], cell(result, name).replace(/^(?!-)/, ' ')]),
        ];
  return [
    `${describeLattice(result)} at ${where}`,
    ...aligned(rows),
    `${counted(burnIn)} + ${counted(sweeps)} sweeps of ${plural(replicas, 'replica')} ${howRun(result)}`,
    `${Number((result.updatesPerSecond / 1e9).toPrecision(3))} spin updates a nanosecond`,
  ].join('\n');
}

/** A row for each temperature. A figure that is undefined leaves its cell empty. */
export async function* isingCsv(result: IsingResult | IsingScan): AsyncGenerator<string> {
  const figures = NAMES.flatMap((name) => [name, `${name}Error`]);
  yield csvLine(['temperature', ...figures, 'effectiveSampleSize', 'exchangeRate', 'converged']);
  for (const point of 'scan' in result ? result.scan : [result]) {
    const { effectiveSampleSize, exchangeRate = NaN, converged } = point.diagnostics;
    const values = NAMES.flatMap((name) => [point[name], point.standardErrors[name]]);
    yield csvLine([point.temperature, ...values, effectiveSampleSize, exchangeRate, String(converged)]);
  }
}
