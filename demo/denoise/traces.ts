/** The two plots under the picture: energy and accuracy by sweep, or for the patch prior the accuracy by strength. */
import { byId } from '../shell/dom.ts';
import { type Line, Plot, type Values } from '../shell/plot.ts';
import { describeNoise } from './figures.ts';
import type { Measures, Report } from './messages.ts';

/** A lattice runs for ever, so its plots show only the latest points. */
const MAX_POINTS = 900;
const ONSAGER: Line = { label: 'Onsager', colour: 'warm', style: 'dashed' };

/** The best measure of a run besides its energy. */
function quality({ accuracy, psnr, magnetisation }: Measures): { label: string; value: number | null } {
  if (magnetisation !== undefined) return { label: '|Magnetisation|', value: Math.abs(magnetisation) };
  if (psnr !== undefined) return { label: 'PSNR in dB', value: Number.isFinite(psnr) ? psnr : null };
  return { label: 'Accuracy in %', value: accuracy === undefined ? null : 100 * accuracy };
}

export class Traces {
  private readonly energy = new Plot(byId('denoise-energy'));
  private readonly quality = new Plot(byId('denoise-quality'));
  /** Each is at a sweep or at a strength. */
  private points: { readonly at: number; readonly measures: Measures }[] = [];

  clear(): void {
    this.points = [];
    this.energy.clear();
    this.quality.clear();
  }

  /** @param unmeasured why there is no accuracy, if there is none */
  add({ sweeps, settings, found }: Report, measures: Measures, unmeasured?: string): void {
    if (sweeps === undefined) {
      const others = this.points.filter(({ at }) => at !== settings.strength);
      this.points = [...others, { at: settings.strength, measures }].sort((a, b) => a.at - b.at);
      this.energy.clear(describeNoise(found));
    } else {
      // A point at an earlier sweep means that the run began again.
      this.points = [...this.points.filter(({ at }) => at < sweeps).slice(-MAX_POINTS), { at: sweeps, measures }];
      this.plotBySweep(this.energy, { label: 'Energy a site', colour: 'accent' }, (each) => each.energy, 'energy');
    }
    const line: Line = { label: quality(measures).label, colour: 'good' };
    const qualityOf = (each: Measures): number | null => quality(each).value;
    if (unmeasured) this.quality.clear(unmeasured);
    else if (sweeps !== undefined) this.plotBySweep(this.quality, line, qualityOf, 'magnetisation');
    else {
      const chart = { x: 'strength', logX: true, xTicks: [0.125, 0.25, 0.5, 1, 2, 4, 8] };
      this.quality.show({ ...chart, lines: [{ ...line, style: 'marked' }] }, [this.x, this.column(qualityOf)]);
    }
  }

  private get x(): Values {
    return this.points.map(({ at }) => at);
  }

  private column(read: (measures: Measures) => number | null | undefined): Values {
    return this.points.map(({ measures }) => read(measures) ?? null);
  }

  private plotBySweep(
    plot: Plot,
    line: Line,
    read: (measures: Measures) => number | null | undefined,
    exactName: 'energy' | 'magnetisation',
  ): void {
    const exact = this.column(({ onsager }) => onsager?.[exactName]);
    if (exact.every((value) => value === null)) plot.show({ x: 'sweep', lines: [line] }, [this.x, this.column(read)]);
    else plot.show({ x: 'sweep', lines: [line, ONSAGER] }, [this.x, this.column(read), exact]);
  }
}
