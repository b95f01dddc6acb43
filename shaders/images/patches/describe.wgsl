// The end of the M-step, an invocation a component: finds the signal's variance along each direction, and writes what
// scoring and restoring need. `images` holds the directions times the covariance.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  // The variance of the noise in the patches that were gathered, and in those that will be scored.
  gathered: f32, scored: f32,
  // Along a single direction, the noise may have so many times that variance.
  margin: f32,
}

var<storage, read> products: array<f32>;
var<storage, read> sizes: array<f32>;
var<storage, read> images: array<f32>;
var<storage, read_write> mixture: array<f32>;

// Averaging overlapping patches removes some of the noise that each keeps, so less shrinkage is best than for one.
const RATIO_SHARE = 0.5;
const MIN_RATIO = 0.0005;

// A sample's largest variances are too large, and noise alone reaches (1 + √ratio)², where the ratio is of dimensions
// to patches. This is the shrinkage that is best for a spiked covariance (Donoho, Gavish and Johnstone 2018).
fn signalVariance(variance: f32, ratio: f32) -> f32 {
  let noise = params.gathered * params.margin;
  let middle = variance - noise * (1.0 + ratio);
  let gap = middle * middle - 4.0 * ratio * noise * noise;
  let spike = max(0.5 * (middle + sqrt(max(gap, 0.0))), 1e-10);
  return select(0.0, (spike * spike - ratio * noise * noise) / (spike + ratio * noise), middle > 0.0 && gap > 0.0);
}

fn work(first: u32, lane: u32) {
  let component = first + lane;
  let record = component * COMPONENT_WORDS;
  let size = max(sizes[component], 1e-3);
  let ratio = MIN_RATIO + RATIO_SHARE * f32(DIMENSIONS) / size;
  var rest = 0.0;
  for (var i = 0u; i < DIMENSIONS; i++) {
    rest += products[(component * DIMENSIONS + i) * DIMENSIONS + i] / max(size, 1.0);
  }
  for (var direction = 0u; direction < RANK; direction++) {
    var variance = 0.0;
    for (var i = 0u; i < DIMENSIONS; i++) {
      variance += mixture[basisRow(component, i) + direction] * images[(component * DIMENSIONS + i) * RANK + direction];
    }
    mixture[record + GAINS + direction] = signalVariance(variance, ratio);
    rest -= variance;
  }
  let others = max(rest / f32(DIMENSIONS - RANK) - params.gathered, 0.0) + params.scored;
  var logDeterminant = f32(DIMENSIONS) * log(others);
  var rank = 0u;
  for (var direction = 0u; direction < RANK; direction++) {
    let signal = mixture[record + GAINS + direction];
    let variance = select(others, signal + params.scored, signal + params.scored > 1.02 * others);
    mixture[record + WEIGHTS + direction] = 0.5 * (1.0 / others - 1.0 / variance);
    mixture[record + GAINS + direction] = params.scored * (1.0 / others - 1.0 / variance);
    logDeterminant += log(variance / others);
    rank = select(rank, direction + 1u, variance > others);
  }
  var total = 1e-3;
  for (var each = 0u; each < COMPONENTS; each++) {
    total += sizes[each];
  }
  mixture[record + HEAD_RANK] = f32(rank);
  mixture[record + HEAD_CONSTANT] = log(size / total) - 0.5 * logDeterminant;
  mixture[record + HEAD_WEIGHT] = 0.5 / others;
  mixture[record + HEAD_GAIN] = 1.0 - params.scored / others;
}
