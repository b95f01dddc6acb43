/** What the Denoise view says about a run, in figures and in words. */
import { compact, duration, formatNumber } from '../shell/numbers.ts';
import type { FoundNoise, Measures, Report } from './messages.ts';

const ifGiven = (value: number | undefined, format: (value: number) => string): string | undefined =>
  value === undefined ? undefined : format(value);

function noiseFigure({ noise, flipRate }: FoundNoise): string | undefined {
  if (noise !== undefined) return noise > 0 ? `σ = ${formatNumber(noise, 3)}` : 'none';
  return ifGiven(flipRate, (rate) => `${formatNumber(100 * rate, 2)}% flipped`);
}

/** @param showsEstimate if not, the measures must say that they are not of the picture on the screen */
export function figuresOf(
  report: Report,
  measures: Measures,
  showsEstimate: boolean,
): Record<string, string | undefined> {
  const { sweeps, updatesPerSecond, seconds, found } = report;
  const { energy, accuracy, psnr, magnetisation, onsager } = measures;
  const of = showsEstimate ? '' : ' of the estimate';
  return {
    'Noise found': noiseFigure(found),
    Time: ifGiven(seconds, duration),
    Sweeps: sweeps?.toLocaleString('en'),
    'Updates a second': ifGiven(updatesPerSecond, compact),
    [`Energy a site${of}`]: ifGiven(energy, formatNumber),
    [`Accuracy${of}`]: ifGiven(accuracy, (share) => `${formatNumber(100 * share)}%`),
    [`PSNR${of}`]: ifGiven(psnr, (decibels) => `${formatNumber(decibels, 3)} dB`),
    'Onsager’s energy': ifGiven(onsager?.energy, formatNumber),
    Magnetisation: ifGiven(magnetisation, (value) => value.toFixed(3)),
    'Onsager’s magnetisation': ifGiven(onsager?.magnetisation, (value) => (value > 0 ? `±${value.toFixed(3)}` : '0')),
  };
}

/** All that the patch prior found of the noise. */
export function describeNoise(found: FoundNoise): string {
  const { noise, pixelCorrelation, channelCorrelation, varianceSlope, impulses } = found;
  const sentences = [
    noise ? `The noise that was found has a deviation of ${formatNumber(noise, 3)} levels.` : 'No noise was found.',
    noise && !pixelCorrelation && 'It is independent from pixel to pixel.',
    pixelCorrelation && `Its correlation between neighbouring pixels is ${pixelCorrelation}.`,
    channelCorrelation && `Its correlation between colours is ${channelCorrelation}.`,
    varianceSlope && 'It changes with the brightness.',
    impulses && `${impulses.toLocaleString('en')} stray pixels were replaced.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
