// One channel of a picture under E = Σ (x - y)² + λ Σ min(|x - x′|^POWER, truncate). A site's word holds y in bits 0
// to 7, "y is missing" in bit 8, and x in bits 9 to 30, with 14 binary places. Only relaxation uses those places.

struct Params {
  width: u32, height: u32, stride: u32, top: u32, rows: u32, rowsAbove: u32, colour: u32,
  sweep: u32, channel: u32, seedLow: u32, seedHigh: u32,
  lambda: f32, truncate: f32,
  // For sampling: the longest jump proposed, and the sweeps in the sums, or -1 to leave the sums alone.
  temperature: f32, jump: u32, averaged: i32,
  // For relaxation: the shape of the smoothed potential, and the over-relaxation.
  stiffness: f32, cap: f32, reach: f32, fall: f32, omega: f32,
}

const LEVEL = 8388608.0;

// What a site's energy depends on. `trust` is 1, or 0 where the pixel is missing.
struct Site { seen: f32, trust: f32, neighbours: vec4f, weights: vec4f }

fn levelOf(word: u32) -> f32 {
  return f32(i32((word + 0x400000u) >> 23u));
}

fn withLevel(word: u32, level: f32) -> u32 {
  // Adding 2^23 rounds, and leaves the whole number in the low bits.
  return (bitcast<u32>(level + LEVEL) << 23u) | (word & 511u);
}

fn siteOf(word: u32, around: Near) -> Site {
  let words = around.words;
  let neighbours = vec4f(levelOf(words.x), levelOf(words.y), levelOf(words.z), levelOf(words.w));
  return Site(f32(i32(word & 255u)), f32(i32(~word & 256u)) / 256.0, neighbours, around.weights);
}

fn energyAt(site: Site, level: f32) -> f32 {
  var costs = abs(site.neighbours - vec4f(level));
  if (POWER == 2u) {
    costs *= costs;
  }
  if (TRUNCATED == 1u) {
    costs = min(costs, vec4f(params.truncate));
  }
  return site.trust * (level - site.seen) * (level - site.seen) + params.lambda * total(costs * site.weights);
}
