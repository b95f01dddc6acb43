/**
 * Errors that allow for what a run has not seen. A variance owes much to rare, large fluctuations, so a run that missed
 * them finds both it and its error too small.
 */
import { eachFigure, type FigureEstimate, type IsingFigures } from './figures.ts';
import type { ScanSystem } from './system.ts';

/** With n independent samples, the squared error of a figure that is no plain mean is raised by this over n. */
const FEW_SAMPLES = 25;
/** An error includes this share of what the rarest droplet would change. Errors then match the spread over seeds. */
const DROPLET_SHARE = 0.5;
const MEANS: readonly (keyof IsingFigures)[] = ['energy', 'magnetisation', 'signedMagnetisation'];

/** @param sweeps of each replica */
export function widenedErrors(
  { figures, errors, usedReplicas, effectiveSampleSize }: FigureEstimate,
  { ferromagnet, sites, hasField }: ScanSystem,
  temperature: number,
  sweeps: number,
): IsingFigures {
  const { area = 0, lifetime = 0 } = ferromagnet?.rarestDroplet?.(temperature, usedReplicas * sweeps) ?? {};
  const share = DROPLET_SHARE * lifetime;
  const dip = 2 * area * figures.magnetisation;
  const missed: Partial<IsingFigures> = {
    magnetisation: share * dip,
    // Without a field the true mean is 0, so a run that stayed in one phase is off by its whole magnetisation.
    signedMagnetisation: hasField ? share * dip : figures.signedMagnetisation,
    susceptibility: (share * sites * dip ** 2) / temperature,
    binder: (share * (1 - (1 - 2 * area) ** 2) ** 2) / 3,
  };
  const widening = Math.sqrt(1 + FEW_SAMPLES / Math.max(1, effectiveSampleSize));
  return eachFigure((name) => Math.hypot((MEANS.includes(name) ? 1 : widening) * errors[name], missed[name] ?? 0));
}
