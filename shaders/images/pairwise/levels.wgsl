// What the kernels on one channel of a picture share, under E = Σ (x - y)² + λ Σ min(|x - x′|^POWER, truncate). A
// site's word holds y, the flag MISSING, and x in fixed point; src/images/pairwise/levels.ts has the layout. Only
// relaxation uses the fraction of x.

struct Params {
  width: u32, height: u32, stride: u32, top: u32, rows: u32, rowsAbove: u32, colour: u32,
  sweep: u32, channel: u32, seedLow: u32, seedHigh: u32,
  lambda: f32, truncate: f32,
  // For sampling: the longest jump proposed, and the sweeps in the sums, or -1 to leave the sums alone.
  temperature: f32, maxJump: u32, averaged: i32,
  // For relaxation: the shape of the smoothed potential, and the over-relaxation.
  stiffness: f32, maxSlope: f32, cutoff: f32, concavity: f32, omega: f32,
}

// A whole level in a word, and the bits below the fraction, which never change.
const LEVEL_UNIT = 1u << LEVEL_SHIFT;
const OBSERVED_BITS = (1u << FRACTION_SHIFT) - 1u;
// Adding 2^23 to a float rounds it, and leaves the whole number in its low bits.
const ROUNDER = 8388608.0;

// What a site's energy depends on. `known` is 1, or 0 where the pixel is missing.
struct Site { observed: f32, known: f32, neighbours: vec4f, weights: vec4f }

// Rounded to a whole level.
fn levelOf(word: u32) -> f32 {
  return f32(i32((word + LEVEL_UNIT / 2u) >> LEVEL_SHIFT));
}

fn withLevel(word: u32, level: f32) -> u32 {
  return (bitcast<u32>(level + ROUNDER) << LEVEL_SHIFT) | (word & OBSERVED_BITS);
}

fn siteOf(word: u32, neighbours: Neighbours) -> Site {
  let words = neighbours.words;
  let levels = vec4f(levelOf(words.x), levelOf(words.y), levelOf(words.z), levelOf(words.w));
  return Site(f32(i32(word & 255u)), f32(i32(~word & MISSING)) / f32(MISSING), levels, neighbours.weights);
}

fn energyAt(site: Site, level: f32) -> f32 {
  var costs = abs(site.neighbours - vec4f(level));
  if (POWER == 2u) {
    costs *= costs;
  }
  if (TRUNCATED == 1u) {
    costs = min(costs, vec4f(params.truncate));
  }
  let residual = level - site.observed;
  return site.known * residual * residual + params.lambda * total(costs * site.weights);
}
