/** The curves of a scan as SVG: a panel for each figure against the temperature, with error bars. */
import { element, rectangle, rounded, text, tooltip } from '../../drawing/markup.ts';
import { InputError } from '../../model/errors.ts';
import type { IsingPoint, IsingResult, IsingScan } from '../ising/ising.ts';
import type { IsingFigures } from './figures.ts';

const TITLES: Readonly<Record<keyof IsingFigures, string>> = {
  energy: 'energy',
  magnetisation: '|magnetisation|',
  binder: 'Binder’s cumulant',
  heatCapacity: 'heat capacity',
  susceptibility: 'susceptibility',
  signedMagnetisation: 'magnetisation',
};
const PANEL = { width: 320, height: 250, left: 62, right: 16, top: 30, bottom: 44 };
const COLUMNS = 3;
const LEGEND_ROW = 20;
/** From the palette of Okabe and Ito, which colour-blind readers can tell apart. */
const COLOURS = ['#0072b2', '#d55e00', '#009e73', '#cc79a7', '#e69f00', '#56b4e9', '#000000'];
const STYLE = [
  'text{font:12px system-ui,sans-serif;fill:#1f2933}',
  '.background{fill:#fff}',
  '.frame{fill:none;stroke:#9aa5b1}',
  '.grid{stroke:#e8ecf0}',
  '.title{font-size:13px;font-weight:600;text-anchor:middle}',
  '.middle{text-anchor:middle}',
  '.end{text-anchor:end}',
  '.curve{fill:none;stroke-opacity:.55}',
  '.whisker{fill:none;stroke-width:1.3}',
  '.unconverged{fill:#fff}',
];

interface Curve {
  readonly label: string;
  readonly colour: string;
  /** Coldest first. */
  readonly points: readonly IsingPoint[];
}

interface PlotAxis {
  readonly ticks: readonly number[];
  place(value: number): number;
}

/** An axis between two pixels that covers the values, with ticks at multiples of 1, 2 or 5 times a power of ten. */
function axisOf(values: readonly number[], from: number, to: number): PlotAxis {
  const [least, most] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const margin = Math.max(0.05 * (most - least), 1e-6 * Math.abs(most)) || 0.5;
  const [low, high] = [least - margin, most + margin];
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (factor * power) <= 6) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  const ticks = Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
  return { ticks, place: (value) => from + ((to - from) * (value - low)) / (high - low) };
}

function tickLabel(value: number): string {
  const isPlain = value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6);
  return (isPlain ? String(value) : value.toExponential()).replace(/^-/, '−');
}

function drawCurve({ colour, points }: Curve, name: keyof IsingFigures, across: PlotAxis, up: PlotAxis): string {
  const marks = points.map(({ temperature, standardErrors, diagnostics, [name]: value }) => {
    const error = standardErrors[name];
    const x = rounded(across.place(temperature));
    const [y, top, bottom] = [value, value + error, value - error].map((level) => rounded(up.place(level)));
    const whisker = element('path', { class: 'whisker', d: `M${x} ${top}V${bottom}m-4 0h8M${x} ${top}m-4 0h8` });
    const hint = tooltip(`${value.toPrecision(6)} ± ${error.toPrecision(2)} at ${temperature}`);
    const dot = element('circle', { class: diagnostics.converged ? 'dot' : 'unconverged', cx: x, cy: y, r: 2.2 }, hint);
    return { corner: `${x},${y}`, markup: whisker + dot };
  });
  const line = element('polyline', { class: 'curve', points: marks.map(({ corner }) => corner).join(' ') });
  return element('g', { stroke: colour, fill: colour }, line + marks.map(({ markup }) => markup).join(''));
}

function drawPanel(curves: readonly Curve[], name: keyof IsingFigures): string {
  const [left, right, top, bottom] = [PANEL.left, PANEL.width - PANEL.right, PANEL.top, PANEL.height - PANEL.bottom];
  const isDrawn = (point: IsingPoint): boolean => [point[name], point.standardErrors[name]].every(Number.isFinite);
  const drawn = curves.map((curve) => ({ ...curve, points: curve.points.filter(isDrawn) }));
  const temperatures = curves.flatMap(({ points }) => points.map(({ temperature }) => temperature));
  const levels = drawn
    .flatMap(({ points }) => points)
    .flatMap((point) => [-1, 1].map((side) => point[name] + side * point.standardErrors[name]));
  const [across, up] = [axisOf(temperatures, left, right), axisOf(levels, bottom, top)];
  return [
    text('title', (left + right) / 2, top - 10, TITLES[name]),
    ...across.ticks.map((tick) => {
      const x = across.place(tick);
      const line = element('line', { class: 'grid', x1: x, x2: x, y1: top, y2: bottom });
      return line + text('middle', x, bottom + 16, tickLabel(tick));
    }),
    ...up.ticks.map((tick) => {
      const y = up.place(tick);
      const line = element('line', { class: 'grid', x1: left, x2: right, y1: y, y2: y });
      return line + text('end', left - 6, y + 4, tickLabel(tick));
    }),
    rectangle('frame', left, top, right - left, bottom - top),
    text('middle', (left + right) / 2, bottom + 33, 'temperature'),
    ...drawn.map((curve) => drawCurve(curve, name, across, up)),
  ].join('\n');
}

/** What was simulated, such as "16 × 16 spins in a field of 0.1". */
export function describeLattice({ size, dimensions, field }: IsingScan | IsingResult): string {
  const sides = Array.from({ length: dimensions ?? 1 }, () => size).join(' × ');
  return `${sides} spins${field === 0 ? '' : ` in a field of ${field}`}`;
}

/** Draws the result of `ising`. Several results, such as those of different sizes, share the panels. */
export function drawScan(results: IsingScan | IsingResult | readonly (IsingScan | IsingResult)[]): string {
  const all = [results].flat();
  if (all.length === 0 || !all.every((result) => result?.diagnostics && typeof result.size === 'number')) {
    throw new InputError('drawScan needs a result of ising, or a list of them');
  }
  const curves = all.map((result, i): Curve => {
    const points = ('scan' in result ? result.scan : [result]).toSorted((a, b) => a.temperature - b.temperature);
    return { label: describeLattice(result), colour: COLOURS[i % COLOURS.length], points };
  });
  // Without a field the signed magnetisation is 0.
  const hasField = all.some(({ field }) => field !== 0);
  const names = (Object.keys(TITLES) as (keyof IsingFigures)[]).slice(0, hasField ? undefined : -1);
  const cornerOf = (i: number): [number, number] => [
    (i % COLUMNS) * PANEL.width,
    Math.floor(i / COLUMNS) * PANEL.height,
  ];
  const panels = names.map((name, i) =>
    element('g', { transform: `translate(${cornerOf(i).join(' ')})` }, drawPanel(curves, name)),
  );
  const hasConverged = all.every(({ diagnostics }) => diagnostics.converged);
  const notes = ['Figures are for each spin.', 'Bars are one standard error.'];
  if (!hasConverged) notes.push('Open circles have not converged.');
  const [x, y] = cornerOf(names.length);
  const rowAt = (row: number): number => y + PANEL.top + row * LEGEND_ROW;
  const legend = [
    ...curves.map(({ label, colour }, row) => {
      const dot = element('circle', { cx: x + PANEL.left + 4, cy: rowAt(row) + 6, r: 4, fill: colour });
      return dot + text('label', x + PANEL.left + 16, rowAt(row) + 10, label);
    }),
    ...notes.map((note, row) => text('label', x + PANEL.left, rowAt(curves.length + row) + 18, note)),
  ];
  const width = COLUMNS * PANEL.width;
  const height = Math.max(2 * PANEL.height, rowAt(curves.length + notes.length) + 16);
  const style = element('style', {}, STYLE.map((rule) => `.ergodic-scan ${rule}`).join(''));
  const title = tooltip(curves.map(({ label }) => label).join('; '));
  const content = [title, style, rectangle('background', 0, 0, width, height), ...panels, ...legend].join('\n');
  const frame = { class: 'ergodic-scan', width, height, viewBox: `0 0 ${width} ${height}` };
  return `${element('svg', { xmlns: 'http://www.w3.org/2000/svg', ...frame }, content)}\n`;
}
