/** Turns a job's dispatches into submissions to the GPU's queue. Its uniform buffer and bind groups are reused. */
import type { Dispatch } from '../backend.ts';
import { packParams } from '../link.ts';
import { batchSeconds, DISPATCH_SECONDS } from '../timing.ts';
import type { GpuKernel, SharedDevice } from './device.ts';
import { COPY_DST, UNIFORM } from './flags.ts';

/** Each dispatch's `Params` start at a multiple of 256 bytes. */
const PARAMS_WORDS = 64;
const MAX_SUBMISSION_DISPATCHES = 1024;
/** In one dimension of a dispatch. More are laid out in rows, which `entry.wgsl` undoes. */
const MAX_GROUPS = 65535;

/** A tree of bind groups. The path to one is its kernel and then each of its buffers. */
interface BindGroupNode {
  readonly children: WeakMap<GpuKernel | GPUBuffer, BindGroupNode>;
  group?: GPUBindGroup;
}

export class Dispatcher {
  /** The queue keeps writes and submissions in order, so each submission can overwrite the `Params` of the last. */
  private readonly uniforms: GPUBuffer;
  private readonly params = new Uint32Array(PARAMS_WORDS * MAX_SUBMISSION_DISPATCHES);
  private readonly bindGroups: BindGroupNode = { children: new WeakMap() };

  constructor(private readonly shared: SharedDevice) {
    this.uniforms = shared.device.createBuffer({ size: this.params.byteLength, usage: UNIFORM | COPY_DST });
  }

  /** A driver that is slow to report gets long batches. Those are cut up, so that the desktop is drawn in between. */
  submit(dispatches: readonly Dispatch[]): void {
    const submissions = Math.round(batchSeconds(this.shared.latency) / DISPATCH_SECONDS);
    const length = Math.min(MAX_SUBMISSION_DISPATCHES, Math.ceil(dispatches.length / submissions));
    for (let first = 0; first < dispatches.length; first += length) {
      this.submitOnePass(dispatches.slice(first, first + length));
    }
  }

  close(): void {
    this.uniforms.destroy();
  }

  private submitOnePass(dispatches: readonly Dispatch[]): void {
    const { device } = this.shared;
    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    dispatches.forEach((dispatch, i) => {
      const kernel = dispatch.kernel as GpuKernel;
      this.params.set(packParams(dispatch), PARAMS_WORDS * i);
      if (kernel !== dispatches[i - 1]?.kernel) pass.setPipeline(kernel.pipeline);
      pass.setBindGroup(0, this.bindGroupOf(kernel, dispatch.buffers), [4 * PARAMS_WORDS * i]);
      const rows = Math.ceil(dispatch.groups / MAX_GROUPS);
      if (rows > 0) pass.dispatchWorkgroups(Math.ceil(dispatch.groups / rows), rows);
    });
    pass.end();
    device.queue.writeBuffer(this.uniforms, 0, this.params.subarray(0, PARAMS_WORDS * dispatches.length));
    device.queue.submit([encoder.finish()]);
  }

  private bindGroupOf(kernel: GpuKernel, named: Dispatch['buffers']): GPUBindGroup {
    const buffers = kernel.linked.bindings.map(({ name }) => named[name].gpu as GPUBuffer);
    let node = this.bindGroups;
    for (const key of [kernel, ...buffers]) {
      if (!node.children.has(key)) node.children.set(key, { children: new WeakMap() });
      node = node.children.get(key) as BindGroupNode;
    }
    if (node.group) return node.group;
    const resources = [{ buffer: this.uniforms, size: 4 * PARAMS_WORDS }, ...buffers.map((buffer) => ({ buffer }))];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    node.group = this.shared.device.createBindGroup({ layout: kernel.layout, entries });
    return node.group;
  }
}
