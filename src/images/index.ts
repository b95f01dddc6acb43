/** The public part of image denoising. */
export { type DenoiseResult, type DenoiseRun, denoise, openDenoise } from './denoise.ts';
export type { DenoiseMeasures, DenoiseOptions, DenoiseParameters, DenoiseSettings, DenoiseSetup } from './options.ts';
export { psnr } from './picture.ts';
