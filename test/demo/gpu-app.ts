/** An application that takes what the GPU path needs from the library. */
import { denoise, ising, query, readModel } from '../../src/index.ts';

Object.assign(globalThis, { denoise, ising, query, readModel });
