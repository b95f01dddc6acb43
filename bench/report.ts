/** Figures as text, as the tables of the manual, and as a chart. */
import type { Figure } from './suite.ts';

/** The last run of one suite on one backend. */
export interface Run {
  readonly suite: string;
  readonly backend: 'cpu' | 'gpu';
  readonly machine: string;
  readonly figures: readonly Figure[];
}

function shown(value: number): string {
  if (value !== 0 && Math.abs(value) < 1e-3) return value.toExponential(1);
  const digits =
    Math.abs(value) >= 1000
      ? { maximumFractionDigits: 0 }
      : { maximumSignificantDigits: value > 90 && value < 100 ? 5 : 3 };
  return value.toLocaleString('en', digits);
}

/** How many times as fast as the peer, for a time or a rate. */
function speedUp({ value, unit, peer }: Figure): number | undefined {
  if (!peer) return undefined;
  return unit === 's' ? peer.value / value : unit.includes('/') ? value / peer.value : undefined;
}

export function cellsOf(figure: Figure): string[] {
  const { name, value, unit, peer } = figure;
  const times = speedUp(figure);
  return [
    name,
    `${shown(value)} ${unit}`,
    peer ? `${peer.name}: ${shown(peer.value)}` : '',
    times ? `${shown(times)}×` : '',
  ];
}

/** A Markdown table. Each row has a cell for each heading. */
export function markdownTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |\n`).join('');
}

export const HEADINGS = ['figure', 'Ergodic', 'peer', 'speed-up'];

export function tablesOf(runs: readonly Run[]): string {
  const table = ({ suite, backend, machine, figures }: Run): string =>
    `### ${suite}, ${backend.toUpperCase()}\n\nOn ${machine}.\n\n${markdownTable(HEADINGS, figures.map(cellsOf))}`;
  return runs
    .filter(({ figures }) => figures.length > 0)
    .map(table)
    .join('\n');
}

/** A bar for each figure that has a peer, on a logarithmic axis. */
export function chartOf(runs: readonly Run[]): string {
  const bars = runs.flatMap(({ backend, figures }) =>
    figures.flatMap((figure) => {
      const times = speedUp(figure);
      return times
        ? [{ times, label: `${figure.name}${backend === 'gpu' ? ' (GPU)' : ''}`, peer: figure.peer?.name }]
        : [];
    }),
  );
  const [left, top, row] = [470, 50, 20];
  const x = (times: number): number => left + 40 + 120 * Math.log10(Math.max(0.5, Math.min(300, times)));
  const height = top + row * bars.length + 10;
  const ticks = [1, 2, 10, 100].map(
    (times) =>
      `<path d="M${x(times)} ${top - 4}V${height - 6}" stroke="#c5cad3"/><text x="${x(times)}" y="${top - 9}" text-anchor="middle">${times}×</text>`,
  );
  const shapes = bars.map(({ times, label, peer }, i) => {
    const [from, to, y] = [Math.min(x(1), x(times)), Math.max(x(1), x(times)), top + row * i];
    return `<text x="${left}" y="${y + 12}" text-anchor="end">${label}</text>
<rect x="${from}" y="${y + 2}" width="${(to - from).toFixed(1)}" height="13" fill="${times >= 1 ? '#2f6fdb' : '#d1495b'}"/>
<text x="${(to + 5).toFixed(1)}" y="${y + 12}">${shown(times)}× ${peer}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 ${height}" font-family="sans-serif" font-size="12" fill="#1c2330">
<title>How many times as fast as the peer</title>
<rect width="1000" height="${height}" fill="#fff"/>
<text x="${x(1)}" y="18" font-weight="bold">How many times as fast as the peer, in the same run</text>
${[...ticks, ...shapes].join('\n')}
</svg>
`;
}
