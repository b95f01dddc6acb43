// Restores patches that tile a band without overlapping, an invocation a patch, and adds them to `totals`. The first
// has its corner at (left, upper). `energies` gathers minus the log density of the patches that start in the band.
// With HAS_HOLES, only the patches that have a hole are restored.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  black: f32, gain: f32, growth: f32, reference: f32, lowest: f32, highest: f32,
  top: u32, rows: u32, left: i32, upper: i32, across: u32,
  // The variance of the noise in `vector`.
  scored: f32,
}

var<storage, read> variances: array<f32>;
var<storage, read_write> totals: array<f32>;
var<storage, read_write> energies: array<f32>;
var<private> restored: array<f32, DIMENSIONS>;

// The posterior over the components is tempered a little, since the mixture was fitted to these very patches.
// Components with less of it than MIN_POSTERIOR are left out of the mean, which never leaves out all.
const SHARPNESS = 0.85;
const MIN_POSTERIOR = 0.9 / f32(COMPONENTS);

// Adds a component's Wiener filter of the patch to `restored`, apart from the gain that all directions share.
fn addComponent(component: u32, weight: f32) {
  for (var direction = 0u; direction < rankOf(component); direction += 4u) {
    let gains = mixtureQuad(component * COMPONENT_WORDS + GAINS + direction);
    let along = project(component, direction) * gains * weight;
    for (var i = 0u; i < DIMENSIONS; i++) {
      restored[i] += sumOf4(along * mixtureQuad(basisRow(component, i) + direction));
    }
  }
}

// The gain for the finest colour differences, which are left out of the mixture, by James and Stein's rule.
fn gainOfRest() -> f32 {
  var squares = 1e-20;
  for (var entry = DIMENSIONS; entry < BLOCK_WORDS; entry++) {
    squares += vector[entry] * vector[entry];
  }
  return max(1.0 - 1.3 * params.scored * f32(BLOCK_WORDS - DIMENSIONS) / squares, 0.0);
}

// Puts the posterior mean into `square`, and returns the likeliest component.
fn restorePatch(mean: vec3f) -> u32 {
  var likeliest = 0u;
  var highest = 0.0;
  var total = 0.0;
  var gain = 0.0;
  for (var component = 0u; component < COMPONENTS; component++) {
    let weight = posterior[component];
    if (weight > MIN_POSTERIOR) {
      addComponent(component, weight);
      total += weight;
      gain += weight * mixture[component * COMPONENT_WORDS + HEAD_GAIN];
    }
    likeliest = select(likeliest, component, weight > highest);
    highest = max(highest, weight);
  }
  for (var entry = 0u; entry < DIMENSIONS; entry++) {
    square[placeOf(entry)] = (restored[entry] + gain * vector[entry]) / total * deviationOf(entry);
  }
  let restGain = gainOfRest();
  for (var entry = DIMENSIONS; entry < BLOCK_WORDS; entry++) {
    square[placeOf(entry)] = restGain * vector[entry] * deviationOf(entry);
  }
  setBlock(0u, blockAt(0u) + 8.0 * mean);
  transformBlock(true);
  return likeliest;
}

// A patch knows least about its rim, so that counts for less.
fn window(at: u32) -> f32 {
  let offset = f32(at) - 3.5;
  return exp(-0.04 * offset * offset);
}

fn addToTotals(corner: vec2i, component: u32) {
  for (var at = 0u; at < 64u; at++) {
    let x = u32(corner.x + i32(at % 8u));
    let y = u32(corner.y + i32(at / 8u));
    if (x < params.width && y - params.top < params.rows) {
      let weight = window(at % 8u) * window(at / 8u);
      totals[totalsIndex(0u, x, y)] += weight;
      for (var axis = 0u; axis < AXES; axis++) {
        totals[totalsIndex(1u + axis, x, y)] += weight * square[64u * axis + at];
        if (MAPS == 1u) {
          totals[totalsIndex(1u + AXES + axis, x, y)] += weight * variances[component * BLOCK_WORDS + 64u * axis + at];
        }
      }
    }
  }
}

fn work(first: u32, lane: u32) {
  let item = first + lane;
  let corner = vec2i(params.left, params.upper) + 8 * vec2i(vec2u(item % params.across, item / params.across));
  if (corner.x < i32(params.width) && (HAS_HOLES == 0u || hasHole(corner))) {
    let mean = loadPatch(corner);
    let logDensity = scorePatch(SHARPNESS);
    addToTotals(corner, restorePatch(mean));
    energies[item] -= select(0.0, logDensity, corner.x >= 0 && corner.y >= i32(params.top));
  }
}
