/** Line charts that fill their element and follow the theme. The pointer or the arrow keys read values off them. */
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { compact, formatNumber } from './numbers.ts';
import { colour, onThemeChange } from './theme.ts';

export type Values = readonly (number | null)[];

export interface Line {
  readonly label: string;
  /** The name of a colour of the style sheet. */
  readonly colour: string;
  readonly style?: 'dashed' | 'dots' | 'marked';
  /** Whether its values are followed by the low and the high edge of a band. */
  readonly band?: boolean;
}

export interface Chart {
  readonly x: string;
  readonly lines: readonly Line[];
  readonly logX?: boolean;
  readonly logY?: boolean;
  readonly xTicks?: readonly number[];
  readonly yRange?: readonly [number, number];
  /** Names for the values 0, 1, 2 and so on. */
  readonly yNames?: readonly string[];
  /** Room for the y axis, in pixels. The default fits its labels. */
  readonly margin?: number;
}

const LEGEND_LINE_HEIGHT = 24;
/** About how many pixels the legend takes for each line of the chart, with its value. */
const LEGEND_ITEM_WIDTH = 150;
/** How many points each key moves the cursor by. */
const KEY_STEPS = new Map(
  Object.entries({ ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }),
);
const ROUND_NUMBERS = Array.from({ length: 48 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
const FONT = '11px system-ui, sans-serif';

/** Counts and rates, which are on log axes, are short. Any other label has the digits that tell values so far apart. */
function labelOf(value: number | null, isCount = false, spread = 0): string {
  if (value === null) return '';
  return isCount ? compact(value) : formatNumber(value, 5, spread);
}

/** The pixels that an axis needs for its labels, of which there are none before its first layout. */
function roomFor(labels: readonly string[] | null): number {
  return 16 + 7 * Math.max(6, ...(labels ?? []).map(({ length }) => length));
}

function seriesOf({ label, colour: name, style, band }: Line, { yNames, logY }: Chart): uPlot.Series[] {
  const stroke = (): string => colour(name);
  const marked = style === 'dots' || style === 'marked';
  const line: uPlot.Series = {
    label,
    stroke,
    width: style === 'dashed' ? 1.25 : 2,
    dash: style === 'dashed' ? [5, 4] : undefined,
    points: { show: marked || (({ data }) => data[0].length === 1), size: style === 'dots' ? 5 : 7, fill: stroke },
    value: ({ scales: { y } }, value) => yNames?.[value] ?? labelOf(value, logY, (y.max ?? 0) - (y.min ?? 0)),
  };
  if (style === 'dots') line.paths = () => null;
  const edge = (): uPlot.Series => ({ class: 'band-edge', width: 0, stroke: 'transparent', points: { show: false } });
  return band ? [line, edge(), edge()] : [line];
}

function axesOf({ xTicks, yNames, logX, logY, margin }: Chart): uPlot.Axis[] {
  const common = (isCount?: boolean): uPlot.Axis => ({
    font: FONT,
    stroke: () => colour('muted'),
    grid: { stroke: () => colour('grid'), width: 1 },
    ticks: { show: false },
    values: (_, values, _axis, _space, step) => values.map((value) => labelOf(value, isCount, step)),
  });
  const sparse: uPlot.Axis = {
    splits: (_, _axis, low, high) =>
      ROUND_NUMBERS.filter((value, i) => value >= low && value <= high && (i % 3 === 0 || high / low < 100)),
    filter: (_, values) => values,
  };
  const x: uPlot.Axis = { ...common(logX && !xTicks), size: 24, ...(logX ? sparse : { incrs: ROUND_NUMBERS }) };
  const y: uPlot.Axis = {
    ...common(logY),
    size: (_, labels) => margin ?? roomFor(labels),
    space: 24,
    ...(logY && sparse),
  };
  if (xTicks) x.splits = () => [...xTicks];
  if (yNames && yNames.length <= 12) {
    y.splits = () => [...yNames.keys()];
    y.values = () => yNames.map((name) => (name.length > 10 ? `${name.slice(0, 4)}…${name.slice(-5)}` : name));
  }
  return [x, y];
}

function scalesOf({ logX, logY, xTicks, yRange, yNames }: Chart): uPlot.Scales {
  const x: uPlot.Scale = { time: false, distr: logX ? 3 : 1 };
  const y: uPlot.Scale = { distr: logY ? 3 : 1, dir: yNames ? -1 : 1 };
  if (logX) x.range = (_, low, high) => [(xTicks?.[0] ?? low ?? 1) / 1.2, (xTicks?.at(-1) ?? high ?? 10) * 1.2];
  if (logY) y.range = (_, low, high) => (low === null ? [1e6, 1e10] : [low / 2, high * 2]);
  const fixed = yNames ? [-0.5, yNames.length - 0.5] : yRange;
  if (fixed) y.range = () => [fixed[0], fixed[1]];
  return { x, y };
}

export class Plot {
  private plot?: uPlot;
  private shape = '';
  private legendItems = 0;

  constructor(private readonly host: HTMLElement) {
    new ResizeObserver(() => host.clientWidth > 0 && this.plot?.setSize(this.size())).observe(host);
    Object.assign(host, { tabIndex: 0, role: 'application', ariaLabel: 'A plot. The arrow keys read its values.' });
    host.onkeydown = (event) => this.moveCursor(event);
    onThemeChange(() => {
      const { plot, shape } = this;
      this.shape = '';
      if (plot) this.show(JSON.parse(shape), plot.data as Values[]);
    });
  }

  /** @param columns the x values, then those of each line */
  show(chart: Chart, columns: readonly Values[]): void {
    const data = columns as uPlot.AlignedData;
    const shape = JSON.stringify(chart);
    this.host.dataset.empty = '';
    if (this.plot && shape === this.shape) {
      this.plot.setData(data);
      return;
    }
    const series: uPlot.Series[] = [
      { label: chart.x, value: (_, value) => labelOf(value, chart.logX && !chart.xTicks) },
    ];
    const bands: uPlot.Band[] = [];
    for (const line of chart.lines) {
      const { length } = series;
      if (line.band) bands.push({ series: [length + 2, length + 1], fill: () => colour(line.colour, 0.18) });
      series.push(...seriesOf(line, chart));
    }
    const options = { series, bands, axes: axesOf(chart), scales: scalesOf(chart), cursor: { y: false } };
    this.plot?.destroy();
    this.legendItems = chart.lines.length + 0.5;
    this.plot = new uPlot({ ...this.size(), ...options, padding: [8, 14, 0, 0] }, data, this.host);
    this.shape = shape;
  }

  /** Removes the chart, and shows words in its place. */
  clear(words = ' '): void {
    this.plot?.destroy();
    this.plot = undefined;
    this.host.dataset.empty = words;
  }

  private moveCursor(event: KeyboardEvent): void {
    const { plot } = this;
    const step = KEY_STEPS.get(event.key);
    if (!plot || step === undefined) return;
    event.preventDefault();
    const [x] = plot.data;
    const index = Math.max(0, Math.min(x.length - 1, (plot.cursor.idx ?? -1) + step));
    plot.setCursor({ left: Math.max(0, plot.valToPos(x[index], 'x')), top: 0 });
  }

  private size(): { width: number; height: number } {
    const { clientWidth: width, clientHeight } = this.host;
    const legendLines = Math.min(2, Math.ceil((this.legendItems * LEGEND_ITEM_WIDTH) / width));
    return { width, height: clientHeight - LEGEND_LINE_HEIGHT * legendLines };
  }
}
