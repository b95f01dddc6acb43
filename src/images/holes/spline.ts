/**
 * Fills holes with a spline that continues the shading and the edges around them. A step of descent spreads a change by
 * only two pixels, so each channel is solved from coarse to fine, on a pyramid of ever smaller planes.
 */
import type { DeviceBuffer, Dispatch, Shader } from '../../backends/backend.ts';
import { type ImageDevice, type KernelCall, sumOf } from '../device/image-device.ts';
import { onScene, type Scene } from '../scene.ts';

/** How far smooth.wgsl looks for edges. A plane has one row more than that before it and after it. */
const REACH = 4;
const PAD = REACH + 1;
/** Its `roughSlope` on the finest plane, as a share of the range, and its growth from each plane to the next. */
const ROUGH_SLOPE = { finest: 0.02, growth: 3 };
/** The steps on a plane, by how many coarser planes still have holes. Wider holes need more. Each number is even. */
const STEPS = [30, 90, 240];

interface Plane {
  readonly size: { readonly columns: number; readonly lines: number; readonly pitch: number };
  readonly values: DeviceBuffer;
}

function pyramidOn({ backend, width, height, lanes }: ImageDevice): Plane[] {
  return Array.from({ length: Math.ceil(Math.log2(Math.max(2, width, height))) + 1 }, (_, scale) => {
    const [columns, lines] = [width, height].map((side) => Math.ceil(side / 2 ** scale));
    const pitch = lanes * Math.ceil(columns / lanes);
    return { size: { columns, lines, pitch }, values: backend.buffer(pitch * (lines + 2 * PAD)) };
  });
}

function onPlane({ size, values }: Plane, shader: Shader, call: Partial<KernelCall>): KernelCall {
  return {
    ...call,
    shaders: ['images/holes/plane.wgsl', shader],
    buffers: { values, ...call.buffers },
    params: { ...size, ...call.params },
    constants: { PAD, REACH },
  };
}

function itemsOf({ size }: Plane): number {
  return size.pitch * size.lines;
}

/** Makes the coarser planes from the finest. Returns the scale of the first that has no holes. */
async function halve(device: ImageDevice, planes: readonly Plane[]): Promise<number> {
  const { backend, lanes } = device;
  const unfinished = backend.buffer(planes.length * lanes);
  for (let scale = 1; scale < planes.length; scale++) {
    const { size, values: finer } = planes[scale - 1];
    const params = { scale, finerColumns: size.columns, finerLines: size.lines, finerPitch: size.pitch };
    const call = onPlane(planes[scale], 'images/holes/halve.wgsl', { buffers: { finer, unfinished }, params });
    await device.run(call, itemsOf(planes[scale]));
  }
  const flags = await device.take(unfinished);
  const isWhole = (scale: number): boolean => sumOf(flags.subarray(scale * lanes, (scale + 1) * lanes)) === 0;
  return planes.findIndex((_, scale) => scale === planes.length - 1 || (scale > 0 && isWhole(scale)));
}

async function solve(
  { device, scale: levels }: Scene,
  planes: readonly Plane[],
  scale: number,
  steps: number,
): Promise<void> {
  const plane = planes[scale];
  const { size, values: coarser } = planes[scale + 1];
  const previous = device.backend.buffer(plane.values.words);
  const coarserSize = { coarserColumns: size.columns, coarserLines: size.lines, coarserPitch: size.pitch };
  const enlarge = onPlane(plane, 'images/holes/enlarge.wgsl', { buffers: { coarser, previous }, params: coarserSize });
  await device.run(enlarge, itemsOf(plane));
  const roughSlope = Math.max(ROUGH_SLOPE.finest * levels.white, 1e-6) * ROUGH_SLOPE.growth ** scale;
  const params = { white: levels.white, roughSlope, momentum: 1 - 10 / steps };
  const there = await device.dispatch(
    onPlane(plane, 'images/holes/smooth.wgsl', { buffers: { previous }, params }),
    itemsOf(plane),
  );
  const back: Dispatch = { ...there, buffers: { values: previous, previous: plane.values } };
  await device.runAll(
    Array.from({ length: steps }, (_, step) => (step % 2 === 0 ? there : back)),
    2 * itemsOf(plane),
  );
  device.backend.free(previous);
}

/** Replaces the unknown samples of the scene's picture. */
export async function fillWithSpline(scene: Scene): Promise<void> {
  const { device, picture, holes } = scene;
  if (!holes) return;
  const planes = pyramidOn(device);
  for (let channel = 0; channel < picture.colours; channel++) {
    const params = { ...scene.scale, channel };
    await device.run(onScene(scene, onPlane(planes[0], 'images/holes/extract.wgsl', { params })), itemsOf(planes[0]));
    const whole = await halve(device, planes);
    for (let scale = whole - 1; scale >= 0; scale--) {
      await solve(scene, planes, scale, STEPS[Math.min(whole - 1 - scale, STEPS.length - 1)]);
    }
    await device.paint(picture, onPlane(planes[0], 'images/holes/insert.wgsl', { params }));
  }
  for (const { values } of planes) device.backend.free(values);
}
