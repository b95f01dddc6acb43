/** Everything that a worker can be asked to do. */
import { type Devices, devices } from '../../src/index.ts';
import { runGrid } from '../denoise/job.ts';
import { drawModel, estimate, solveIfCheap } from '../network/jobs.ts';
import { race } from '../race/job.ts';
import { track } from '../series/job.ts';
import type { Link } from './protocol.ts';

export const jobs = {
  rest: async (_: null, _link: Link<never>) => {},
  findDevices: async (_: null, link: Link<Devices>) => link.send(await devices()),
  runGrid,
  drawModel,
  estimate,
  solveIfCheap,
  race,
  track,
};

export type Jobs = typeof jobs;
