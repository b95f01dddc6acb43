/** Restoring a grey or colour picture under the patch prior: impulses, then noise, then holes. */
import type { LatticeContext } from '../../lattice/stepper.ts';
import { sumOf } from '../device/image-device.ts';
import type { StoredPicture } from '../device/stored-picture.ts';
import { psnrOn } from '../device/survey.ts';
import { markHoles, widenMapInHoles } from '../holes/holes.ts';
import { inpaint } from '../holes/inpaint.ts';
import { fillWithSpline } from '../holes/spline.ts';
import { estimateNoise, type NoiseEstimate, reportOf } from '../noise/estimate.ts';
import { findImpulses } from '../noise/impulses.ts';
import { blockVariance, deviationOf } from '../noise/model.ts';
import { type Restoration, withoutUndefined } from '../options.ts';
import { type LoadedProblem, takeMap, takeRestored } from '../problem.ts';
import { mapFormat, roundingVariance, type Scene } from '../scene.ts';
import { PatchMixture } from './mixture.ts';
import { restorePatches, TILINGS } from './restore.ts';

/** Where holes are to be filled, noise of less than this share of the range is left in the known pixels. */
const FAINT_NOISE = 4 / 255;

type Denoised = Pick<Restoration, 'energy' | 'sweeps' | 'updates'> & { readonly restored: StoredPicture };

/** Frees the scene's picture, and gives the restored one. */
async function removeNoise(
  scene: Scene,
  noise: NoiseEstimate,
  map: StoredPicture | undefined,
  onProgress: (fraction: number) => void,
): Promise<Denoised> {
  const { device, picture } = scene;
  const mixture = new PatchMixture(scene, noise, 1);
  const patches = Math.round((TILINGS.length * device.pixels) / 64);
  const fitting = sumOf(mixture.visits) / (sumOf(mixture.visits) + patches);
  const contrast = blockVariance(noise.total) / blockVariance(noise.spectrum);
  await mixture.fit(contrast, (fraction) => onProgress(fitting * fraction));
  const restored = await device.copy(picture);
  const energy = await restorePatches(mixture, {
    scene,
    target: restored,
    map,
    tilings: TILINGS,
    scored: 1,
    onProgress: (fraction) => onProgress(fitting + (1 - fitting) * fraction),
  });
  device.free(picture);
  return { restored, energy, sweeps: mixture.visits.length, updates: sumOf(mixture.visits) + patches };
}

export async function restoreWithPatches(context: LatticeContext, problem: LoadedProblem): Promise<Restoration> {
  const { device, input, truth, options } = problem;
  const holes = await markHoles(device, input, problem.mask);
  const scene = { device, picture: input.picture, scale: input.scale };
  await fillWithSpline({ ...scene, holes });
  const impulses = options.impulses === false ? undefined : await findImpulses(scene);
  await fillWithSpline({ ...scene, holes: impulses?.marks });
  const noise = await estimateNoise({ ...scene, holes }, options.noise);
  const isFaint = holes && options.noise === undefined && deviationOf(noise) < FAINT_NOISE * scene.scale.white;
  const removesNoise = deviationOf(noise) ** 2 > roundingVariance(scene) && !isFaint;
  const denoising = removesNoise ? (holes ? 0.5 : 1) : 0;
  const report = (fraction: number): void => context.report({ fraction, sweeps: 0 });
  const map = options.uncertainty ? device.blank(mapFormat(scene.picture)) : undefined;
  const { restored, ...counts } = removesNoise
    ? await removeNoise(scene, noise, map, (fraction) => report(denoising * fraction))
    : { restored: scene.picture, energy: 0, sweeps: 0, updates: 0 };
  const result = { ...scene, picture: restored, holes };
  if (holes) {
    if (removesNoise) await fillWithSpline(result);
    await inpaint(result, noise, (fraction) => report(denoising + (1 - denoising) * fraction));
  }
  for (const unknown of [holes, impulses?.marks]) {
    if (map) await widenMapInHoles({ ...result, holes: unknown }, map, scene.scale.gain);
  }
  const kind = restored.colours === 1 ? 'grey' : 'colour';
  const found = removesNoise ? reportOf(noise, scene) : { noise: 0 };
  return {
    parameters: withoutUndefined({ kind, prior: 'patches', method: 'em', ...found, impulses: impulses?.pixels }),
    ...counts,
    psnr: truth && (await psnrOn(device, restored, truth)),
    uncertainty: map && (await takeMap(device, map)),
    picture: await takeRestored(problem, restored),
  };
}
