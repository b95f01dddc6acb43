import { NoAnswerError } from '../model/errors.ts';
import type { Engine } from './engine.ts';

export async function particleEngine(..._: unknown[]): Promise<Engine> {
  throw new NoAnswerError('this model needs particles, which are not available yet');
}
