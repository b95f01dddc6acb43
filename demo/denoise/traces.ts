/** The plots of energy and accuracy by sweep. */
import { byId } from '../shell/dom.ts';
import { Plot } from '../shell/plot.ts';
import type { Measures } from './messages.ts';

/** A lattice runs for ever, so its plots show only the latest points. */
const MAX_POINTS = 900;

/** The best measure of a run besides its energy. */
function quality({ accuracy, psnr, magnetisation }: Measures): { label: string; value: number | null } {
  if (magnetisation !== undefined) return { label: 'Magnetisation', value: magnetisation };
  if (psnr !== undefined) return { label: 'PSNR in dB', value: Number.isFinite(psnr) ? psnr : null };
  return { label: 'Accuracy in %', value: accuracy === undefined ? null : 100 * accuracy };
}

export class Traces {
  private readonly energy = new Plot(byId('denoise-energy'));
  private readonly quality = new Plot(byId('denoise-quality'));
  private points: { readonly sweeps: number; readonly measures: Measures }[] = [];

  /** A point at an earlier sweep means that the run began again. */
  add(sweeps: number, measures: Measures): void {
    this.points = [...this.points.filter((point) => point.sweeps < sweeps).slice(-MAX_POINTS), { sweeps, measures }];
    const x = this.points.map((point) => point.sweeps);
    const energies = this.points.map((point) => point.measures.energy);
    const qualities = this.points.map((point) => quality(point.measures).value);
    const { label, value } = quality(measures);
    this.energy.show({ x: 'sweep', lines: [{ label: 'Energy a site', colour: 'accent' }] }, [x, energies]);
    this.quality.show({ x: 'sweep', lines: [{ label, colour: 'good' }] }, [x, qualities]);
    const unknown = value === null && measures.psnr === undefined;
    byId('denoise-quality').dataset.empty = unknown ? 'Accuracy needs the clean picture: add noise to one.' : '';
  }
}
