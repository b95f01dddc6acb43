/** Gaussian noise that may be correlated between pixels and channels, and may grow with the signal. */
import type { DeviceBuffer } from '../../backends/backend.ts';
import type { KernelCall } from '../device/image-device.ts';
import { onScene, type Scene } from '../scene.ts';

/** A block is 8 × 8 pixels. Its cosine coefficient (u, v) on the colour axis a is number 64 a + 8 v + u. */
export const BLOCK_PIXELS = 64;

/** How the variance depends on the level; see stabilise.wgsl. */
export type NoiseGrowth = {
  readonly growth: number;
  readonly reference: number;
  readonly lowest: number;
  readonly highest: number;
};

export const NO_GROWTH: NoiseGrowth = { growth: 0, reference: 0, lowest: 0, highest: 0 };

export interface NoiseModel {
  /** The variance of each cosine coefficient of a block, in levels, at the reference level. */
  readonly spectrum: readonly number[];
  readonly growth: NoiseGrowth;
}

export function frequenciesOf(coefficient: number): [number, number] {
  return [coefficient % 8, (coefficient >> 3) % 8];
}

/** The distance of a coefficient's frequency from 0. */
export function radiusOf(coefficient: number): number {
  return Math.hypot(...frequenciesOf(coefficient));
}

export function meanOf(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** The deviation of the noise in one sample, in levels. */
export function deviationOf({ spectrum }: NoiseModel): number {
  return Math.sqrt(meanOf(spectrum));
}

/**
 * The mean squared difference of neighbouring pixels. The cosines are the eigenvectors of that sum over a block's
 * pairs.
 */
export function neighbourDifference(spectrum: readonly number[]): number {
  const eigenvalue = (frequency: number): number => 2 - 2 * Math.cos((Math.PI * frequency) / 8);
  return (meanOf(spectrum.map((power, i) => power * meanOf(frequenciesOf(i).map(eigenvalue)))) * 8) / 7;
}

export function neighbourCorrelation(spectrum: readonly number[]): number {
  return 1 - neighbourDifference(spectrum) / (2 * meanOf(spectrum));
}

/** The variance of the pixels within a block. */
export function blockVariance(spectrum: readonly number[]): number {
  return meanOf(spectrum.filter((_, i) => i % BLOCK_PIXELS > 0));
}

export function whiteNoise(deviation: number, colours: number): NoiseModel {
  return { spectrum: Array(BLOCK_PIXELS * colours).fill(deviation ** 2), growth: NO_GROWTH };
}

/** The orthonormal cosines of block.wgsl. */
export function cosineTable({ device }: Scene): DeviceBuffer {
  const cosine = (_: unknown, i: number): number =>
    (i < 8 ? Math.SQRT1_2 : Math.cos((Math.PI * (i >> 3) * ((i % 8) + 0.5)) / 8)) / 2;
  return device.backend.buffer(Float32Array.from({ length: BLOCK_PIXELS }, cosine));
}

/** Gives a kernel the scene, and the functions of block.wgsl and stabilise.wgsl. */
export function onBlocks(scene: Scene, cosines: DeviceBuffer, growth: NoiseGrowth, call: KernelCall): KernelCall {
  const BLOCK_WORDS = BLOCK_PIXELS * scene.picture.colours;
  return onScene(scene, {
    ...call,
    shaders: ['images/noise/stabilise.wgsl', 'images/patches/block.wgsl', ...call.shaders],
    buffers: { cosines, ...call.buffers },
    params: { ...growth, ...call.params },
    constants: { BLOCK_WORDS, GROWS: Number(growth.growth !== 0), ...call.constants },
  });
}
