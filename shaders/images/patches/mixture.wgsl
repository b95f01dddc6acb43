// The layout of the mixture. Each of its COMPONENTS is a Gaussian of mean 0, with its own variance along each of up to
// RANK orthonormal directions and one variance in all others (probabilistic PCA). The buffer `mixture` has a record
// for each: a HEAD, a weight and a gain for each direction, and the directions as the columns of a matrix.

const WEIGHTS = HEAD_WORDS;
const GAINS = WEIGHTS + RANK;
const BASIS = GAINS + RANK;
const COMPONENT_WORDS = BASIS + DIMENSIONS * RANK;

fn basisRow(component: u32, dimension: u32) -> u32 {
  return component * COMPONENT_WORDS + BASIS + dimension * RANK;
}
