/**
 * A job's waits for the GPU. The runs and reads that are called with no `await` between them share one wait: the reads
 * are copied into one staging buffer, and mapping it also shows that the runs are complete.
 */
import type { ErrorWatcher } from './errors.ts';
import { COPY_DST, MAP_READ } from './flags.ts';

const MIN_STAGING_BYTES = 2 ** 12;
/** A read that is larger gets a staging buffer to itself, which is not kept. */
const MAX_STAGING_BYTES = 2 ** 27;
/** Enough for a job that reads one batch while the next ones run. */
const MAX_IDLE_BUFFERS = 4;
/** WebGPU's alignment for the start of a mapped range. */
const RANGE_ALIGNMENT = 8;

interface StagedRead {
  readonly source: GPUBuffer;
  readonly sourceOffset: number;
  readonly stagingOffset: number;
  readonly bytes: number;
}

/** A wait that has not begun, which further calls can still join. */
interface SharedWait {
  readonly reads: StagedRead[];
  stagingBytes: number;
  /** The contents of each read. */
  readonly finished: Promise<ArrayBuffer[]>;
  readonly begin: (contents: Promise<ArrayBuffer[]>) => void;
}

export class Readback {
  private next?: SharedWait;
  /** The staging buffers that are not in use, smallest first. */
  private readonly idle: GPUBuffer[] = [];
  private closed = false;

  constructor(
    private readonly device: GPUDevice,
    private readonly errors: ErrorWatcher,
  ) {}

  /** Settles when everything that was submitted is complete. Its failure may be ignored, since later waits repeat it. */
  workDone(): Promise<void> {
    const done = this.join().finished.then(() => undefined);
    done.catch(() => undefined);
    return done;
  }

  async read(source: GPUBuffer, sourceOffset: number, bytes: number): Promise<ArrayBuffer> {
    if ((this.next?.stagingBytes ?? 0) + bytes > MAX_STAGING_BYTES) this.submitReads();
    const wait = this.join();
    const stagingOffset = RANGE_ALIGNMENT * Math.ceil(wait.stagingBytes / RANGE_ALIGNMENT);
    const index = wait.reads.push({ source, sourceOffset, stagingOffset, bytes }) - 1;
    wait.stagingBytes = stagingOffset + bytes;
    return (await wait.finished)[index];
  }

  /** Must be called before anything changes or frees a buffer, so that the reads so far see it as it was. */
  submitReads(): void {
    if (this.next?.reads.length) this.beginWait();
  }

  close(): void {
    this.beginWait();
    this.closed = true;
    for (const staging of this.idle.splice(0)) staging.destroy();
  }

  private join(): SharedWait {
    if (!this.next) {
      let begin!: SharedWait['begin'];
      const finished = new Promise<ArrayBuffer[]>((resolve) => {
        begin = resolve;
      });
      this.next = { reads: [], stagingBytes: 0, finished, begin };
      queueMicrotask(() => this.beginWait());
    }
    return this.next;
  }

  private beginWait(): void {
    const wait = this.next;
    this.next = undefined;
    wait?.begin(this.waitFor(wait));
  }

  private async waitFor({ reads, stagingBytes }: SharedWait): Promise<ArrayBuffer[]> {
    const { device, errors } = this;
    if (reads.length === 0) return errors.wait(device.queue.onSubmittedWorkDone()).then(() => []);
    const staging = this.takeStaging(stagingBytes);
    try {
      const mapped = errors.watch(() => {
        const encoder = device.createCommandEncoder();
        for (const { source, sourceOffset, stagingOffset, bytes } of reads) {
          encoder.copyBufferToBuffer(source, sourceOffset, staging, stagingOffset, bytes);
        }
        device.queue.submit([encoder.finish()]);
        return staging.mapAsync(MAP_READ, 0, stagingBytes);
      });
      await errors.wait(mapped);
      return reads.map(({ stagingOffset, bytes }) =>
        bytes > 0 ? staging.getMappedRange(stagingOffset, bytes).slice(0) : new ArrayBuffer(0),
      );
    } finally {
      this.giveBack(staging);
    }
  }

  /** Sizes are powers of two, so that a job whose reads grow seldom needs another buffer. */
  private takeStaging(bytes: number): GPUBuffer {
    const fitting = this.idle.findIndex(({ size }) => size >= bytes);
    if (fitting >= 0) return this.idle.splice(fitting, 1)[0];
    const size = bytes > MAX_STAGING_BYTES ? bytes : Math.max(MIN_STAGING_BYTES, 2 ** Math.ceil(Math.log2(bytes)));
    return this.errors.watch(() => this.device.createBuffer({ size, usage: MAP_READ | COPY_DST }));
  }

  private giveBack(staging: GPUBuffer): void {
    if (this.closed || staging.size > MAX_STAGING_BYTES || staging.mapState !== 'mapped') {
      staging.destroy();
      return;
    }
    staging.unmap();
    this.idle.push(staging);
    this.idle.sort((a, b) => a.size - b.size);
    if (this.idle.length > MAX_IDLE_BUFFERS) this.idle.shift()?.destroy();
  }
}
