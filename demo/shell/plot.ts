/** Line charts that fill their element and follow the theme. */
import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { compact, significant } from './numbers.ts';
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
  /** Room for the y axis, in pixels. */
  readonly margin?: number;
}

const LEGEND_HEIGHT = 26;
const ROUND_NUMBERS = Array.from({ length: 48 }, (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3));
const FONT = '11px system-ui, sans-serif';

const tick = (value: number): string => (Math.abs(value) >= 1e4 ? compact(value) : significant(value, 6));

/** Short labels, unless that would make two of them the same. */
function ticks(values: readonly (number | null)[]): string[] {
  const short = values.map((value) => (value === null ? '' : tick(value)));
  const distinct = short.every((label, i) => label === '' || label !== short[i + 1]);
  return distinct ? short : values.map((value) => (value === null ? '' : value.toLocaleString('en')));
}

function seriesOf({ label, colour: name, style, band }: Line, { yNames }: Chart): uPlot.Series[] {
  const stroke = (): string => colour(name);
  const marked = style === 'dots' || style === 'marked';
  const line: uPlot.Series = {
    label,
    stroke,
    width: style === 'dashed' ? 1.25 : 2,
    dash: style === 'dashed' ? [5, 4] : undefined,
    points: { show: marked || (({ data }) => data[0].length === 1), size: style === 'dots' ? 5 : 7, fill: stroke },
    value: (_, value) => (value === null ? '' : (yNames?.[value] ?? tick(Number(value.toPrecision(5))))),
  };
  if (style === 'dots') line.paths = () => null;
  const edge = (): uPlot.Series => ({ class: 'band-edge', width: 0, stroke: 'transparent', points: { show: false } });
  return band ? [line, edge(), edge()] : [line];
}

function axesOf({ xTicks, yNames, logX, logY, margin = 58 }: Chart): uPlot.Axis[] {
  const common = (): uPlot.Axis => ({
    font: FONT,
    stroke: () => colour('muted'),
    grid: { stroke: () => colour('grid'), width: 1 },
    ticks: { show: false },
    values: (_, values) => ticks(values),
  });
  const sparse: uPlot.Axis = {
    splits: (_, _axis, low, high) =>
      ROUND_NUMBERS.filter((value, i) => value >= low && value <= high && (i % 3 === 0 || high / low < 100)),
    filter: (_, values) => values,
  };
  const x: uPlot.Axis = { ...common(), size: 24, ...(logX ? sparse : { incrs: ROUND_NUMBERS }) };
  const y: uPlot.Axis = { ...common(), size: margin, space: 24, ...(logY && sparse) };
  if (xTicks) x.splits = () => [...xTicks];
  if (yNames && yNames.length <= 12) {
    y.splits = () => [...yNames.keys()];
    y.values = () => yNames.map((name) => (name.length > 9 ? `${name.slice(0, 8)}…` : name));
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

  constructor(private readonly host: HTMLElement) {
    new ResizeObserver(() => host.clientWidth > 0 && this.plot?.setSize(this.size())).observe(host);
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
    if (this.plot && shape === this.shape) {
      this.plot.setData(data);
      return;
    }
    const series: uPlot.Series[] = [{ label: chart.x, value: (_, value) => (value === null ? '' : tick(value)) }];
    const bands: uPlot.Band[] = [];
    for (const line of chart.lines) {
      const { length } = series;
      if (line.band) bands.push({ series: [length + 2, length + 1], fill: () => colour(line.colour, 0.18) });
      series.push(...seriesOf(line, chart));
    }
    const options = { series, bands, axes: axesOf(chart), scales: scalesOf(chart), cursor: { y: false } };
    this.plot?.destroy();
    this.plot = new uPlot({ ...this.size(), ...options, padding: [8, 14, 0, 0] }, data, this.host);
    this.shape = shape;
  }

  private size(): { width: number; height: number } {
    return { width: this.host.clientWidth, height: this.host.clientHeight - LEGEND_HEIGHT };
  }
}
