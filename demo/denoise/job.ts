/** The worker's side of the Denoise view. It opens a picture or a lattice once, and then follows the page's controls. */
import { type DenoiseRun, type DenoiseSettings, onsager, openDenoise, openIsing } from '../../src/index.ts';
import type { GridLink, LatticeRequest, PictureRequest, Settings } from './messages.ts';
import { PatchRestoration } from './patches.ts';
import { type NoisyPicture, noisyPicture } from './pictures.ts';
import { type Subject, sweepWithFallback } from './sweeps.ts';

/** The estimated parameters, changed so as to smooth so many times as hard. */
function atStrength(estimated: DenoiseRun['parameters'], strength: number): DenoiseSettings {
  if (estimated.kind !== 'binary') {
    return { lambda: estimated.lambda * strength, chroma: estimated.chroma && estimated.chroma * strength };
  }
  // A stronger coupling would freeze the chain, so the data are trusted less instead.
  return { beta: estimated.beta * Math.min(1, strength), eta: estimated.eta / Math.max(1, strength) };
}

async function openPicture(
  { kind, picture, clean }: NoisyPicture,
  backend: PictureRequest['backend'],
): Promise<Subject> {
  const run = await openDenoise(picture, { binary: kind === 'binary', clean, backend });
  const estimated = run.parameters;
  return {
    run,
    found: estimated,
    apply: ({ method, strength }) =>
      run.set({ method: method as DenoiseSettings['method'], ...atStrength(estimated, strength) }),
    async measure() {
      const measures = await run.measure();
      return { ...measures, energy: measures.energy / (picture.width * picture.height) };
    },
  };
}

async function openLattice(request: LatticeRequest): Promise<Subject> {
  // The page's own temperature is applied before the first sweep.
  const run = await openIsing({ ...request, temperature: 1 });
  return {
    run,
    isLattice: true,
    found: {},
    apply: ({ temperature, field }: Settings) => run.set({ temperature, field }),
    async measure() {
      const { temperature, field } = run.parameters;
      return { ...(await run.measure()), onsager: field === 0 ? onsager(temperature) : undefined };
    },
  };
}

export async function runGrid(request: PictureRequest | LatticeRequest, link: GridLink): Promise<void> {
  if (!('picture' in request)) {
    link.send({ type: 'opened', kind: 'ising', width: request.size, height: request.size });
    return sweepWithFallback((backend) => openLattice({ ...request, backend }), request.backend, link);
  }
  const noisy = await noisyPicture(request);
  const { kind, picture, unmeasured } = noisy;
  link.send({ type: 'opened', kind, width: picture.width, height: picture.height, unmeasured });
  // Each of the two returns when the page chooses the other.
  for (;;) {
    const { settings } = await link.commandAfter(undefined);
    if (settings.method === 'patches') await new PatchRestoration(noisy, request.backend, link).follow();
    else await sweepWithFallback((backend) => openPicture(noisy, backend), request.backend, link);
  }
}
