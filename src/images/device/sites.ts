/** Paints a picture from the sites of a checkerboard. */
import { recordLayout } from '../../backends/layout.ts';
import { type Drawing, VIEWS } from '../../lattice/draw.ts';
import { bind, type Checkerboard, type LatticeBuffers } from '../../lattice/lattice.ts';
import type { ImageDevice, KernelCall } from './image-device.ts';
import type { StoredPicture } from './stored-picture.ts';

/** Paints each band with a shader that reads it by `wordOfPixel`; see sites.wgsl. */
export async function paintSites(
  device: ImageDevice,
  target: StoredPicture,
  { lattice }: Checkerboard,
  source: LatticeBuffers,
  call: KernelCall,
): Promise<StoredPicture> {
  const shaders = ['images/device/sites.wgsl', ...call.shaders] as const;
  const params = { stride: lattice.stride, ...call.params };
  for (const [band, [even, odd]] of source.entries()) {
    await device.paint(target, { ...call, shaders, params, buffers: { even, odd } }, lattice.bands[band]);
  }
  return target;
}

/**
 * Paints the shades of a drawing that has one channel into a channel of the target.
 * @param gain the shades for one step of the target's samples
 */
export async function paintDrawing(
  device: ImageDevice,
  target: StoredPicture,
  { sublattices }: Checkerboard,
  { shader, constants, view, averaged, channels }: Drawing,
  { channel = 0, gain = 1 } = {},
): Promise<StoredPicture> {
  const views = recordLayout('VIEW', VIEWS);
  for (const sublattice of sublattices) {
    const call: KernelCall = {
      shaders: ['images/device/paint-drawing.wgsl', shader],
      buffers: bind({}, channels[0], sublattice),
      params: { ...sublattice.params, view: views.offsets[view], averaged, mask: 0, opponent: 0, channel, gain },
      constants: { ...views.constants, ...constants },
      cost: 20,
    };
    await device.paint(target, call, sublattice);
  }
  return target;
}
