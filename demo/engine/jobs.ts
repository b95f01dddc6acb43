/** Everything that a worker can be asked to do. */
import { type Devices, devices } from '../../src/index.ts';
import { runGrid } from '../denoise/job.ts';
import { drawModel, estimate, solveIfCheap } from '../network/jobs.ts';
import { race } from '../race/job.ts';
import { track, writeEstimates } from '../series/job.ts';
import { checkFile } from './check-file.ts';
import type { Link } from './protocol.ts';

export const jobs = {
  rest: async (_: null, _link: Link<never>) => {},
  findDevices: async (_: null, link: Link<Devices>) => link.send(await devices()),
  checkFile,
  runGrid,
  drawModel,
  estimate,
  solveIfCheap,
  race,
  track,
  writeEstimates,
};

export type Jobs = typeof jobs;
