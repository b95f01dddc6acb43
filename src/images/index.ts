/** The public part of image denoising. */

export { type AddNoiseOptions, addNoise, type NoisyCopy } from './add-noise.ts';
export { type DenoiseResult, type DenoiseRun, denoise, openDenoise } from './denoise.ts';
export type { DenoiseMeasures, DenoiseOptions, DenoiseParameters, DenoiseSettings, DenoiseSetup } from './options.ts';
export { type CheckedPicture, type Picture, type PixelData, psnr } from './picture.ts';
