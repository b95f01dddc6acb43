// Half a sweep of iterated conditional modes: each site takes the best of all 256 levels, found in closed form. Under
// truncation, the neighbours whose cost is not truncated at the best level are consecutive among the sorted four. So
// each consecutive subset is tried, as a mask of four bits.

// Puts a neighbour that is off the picture last in the order.
const FAR = 1000.0;

fn sorted(v: vec4f) -> vec4f {
  let low = vec2f(min(v.x, v.y), min(v.z, v.w));
  let high = vec2f(max(v.x, v.y), max(v.z, v.w));
  let middle = vec2f(max(low.x, low.y), min(high.x, high.y));
  return vec4f(min(low.x, low.y), min(middle.x, middle.y), max(middle.x, middle.y), max(high.x, high.y));
}

// The whole level that minimises (x - centre)² + Σ weights |x - values|^POWER, for ascending values.
fn minimiser(centre: f32, values: vec4f, weights: vec4f) -> f32 {
  if (POWER == 2u) {
    return round((centre + total(weights * values)) / (1.0 + total(weights)));
  }
  // Where the slope would vanish between each value and the next.
  var best = centre + 0.5 * total(weights);
  best = max(min(best, values.x), centre + 0.5 * total(weights * vec4f(-1.0, 1.0, 1.0, 1.0)));
  best = max(min(best, values.y), centre + 0.5 * total(weights * vec4f(-1.0, -1.0, 1.0, 1.0)));
  best = max(min(best, values.z), centre + 0.5 * total(weights * vec4f(-1.0, -1.0, -1.0, 1.0)));
  return round(max(min(best, values.w), centre - 0.5 * total(weights)));
}

fn bestLevel(site: Site, level: f32) -> f32 {
  let values = sorted(site.neighbours + (vec4f(1.0) - site.weights) * FAR);
  // A missing pixel has no data term. One at its present level stands in, with a weight that can only break ties.
  let centre = select(level, site.observed, site.known > 0.0);
  let strength = select(65536.0, params.lambda, site.known > 0.0);
  let weights = select(vec4f(0.0), vec4f(strength), values < vec4f(FAR));
  var best = level;
  // A change must gain more than rounding error, or two sites could undo each other's changes for ever.
  var lowest = energyAt(site, level) * 0.999999;
  for (var subset = 15u; subset <= 15u; subset--) {
    // The set bits are consecutive if adding the lowest of them clears them all.
    if ((subset & (subset + (subset & (0u - subset)))) == 0u) {
      let chosen = vec4f(f32(subset & 1u), f32((subset >> 1u) & 1u), f32((subset >> 2u) & 1u), f32(subset >> 3u));
      let candidate = clamp(minimiser(centre, values, weights * chosen), 0.0, 255.0);
      let energy = energyAt(site, candidate);
      best = select(best, candidate, energy < lowest);
      lowest = min(lowest, energy);
    }
    if (TRUNCATED == 0u) {
      break;
    }
  }
  return best;
}

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  var changed = false;
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    let word = own[at];
    let neighbours = neighboursOf(row, strip.column);
    let best = bestLevel(siteOf(word, neighbours), levelOf(word));
    changed = changed || (neighbours.onPicture && best != levelOf(word));
    own[at] = withLevel(word, best);
    if (isLastRow(strip, row)) {
      break;
    }
  }
  noteChange(changed, lane);
}
