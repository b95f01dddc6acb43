// Half a sweep of iterated conditional modes: each site takes the best of all 256 levels, found in closed form.
// Under truncation, the neighbours that still pull at the best level are a run of the sorted four, so each run is
// tried.

// Puts a neighbour that is off the picture last in the order.
const FAR = 1000.0;

fn sorted(v: vec4f) -> vec4f {
  let low = vec2f(min(v.x, v.y), min(v.z, v.w));
  let high = vec2f(max(v.x, v.y), max(v.z, v.w));
  let middle = vec2f(max(low.x, low.y), min(high.x, high.y));
  return vec4f(min(low.x, low.y), min(middle.x, middle.y), max(middle.x, middle.y), max(high.x, high.y));
}

// The whole level that minimises (x - centre)² + Σ pulls |x - values|^POWER, for ascending values.
fn minimiser(centre: f32, values: vec4f, pulls: vec4f) -> f32 {
  if (POWER == 2u) {
    return round((centre + total(pulls * values)) / (1.0 + total(pulls)));
  }
  // Where the slope would vanish between each value and the next.
  var best = centre + 0.5 * total(pulls);
  best = max(min(best, values.x), centre + 0.5 * total(pulls * vec4f(-1.0, 1.0, 1.0, 1.0)));
  best = max(min(best, values.y), centre + 0.5 * total(pulls * vec4f(-1.0, -1.0, 1.0, 1.0)));
  best = max(min(best, values.z), centre + 0.5 * total(pulls * vec4f(-1.0, -1.0, -1.0, 1.0)));
  return round(max(min(best, values.w), centre - 0.5 * total(pulls)));
}

fn bestLevel(site: Site, level: f32) -> f32 {
  let values = sorted(site.neighbours + (vec4f(1.0) - site.weights) * FAR);
  // A missing pixel is held to its present level by a pull too slight to do more than break ties.
  let centre = select(level, site.seen, site.trust > 0.0);
  let strength = select(65536.0, params.lambda, site.trust > 0.0);
  let pulls = select(vec4f(0.0), vec4f(strength), values < vec4f(FAR));
  var best = level;
  // Demands more than rounding error, or two sites could undo each other for ever.
  var lowest = energyAt(site, level) * 0.999999;
  for (var run = 15u; run <= 15u; run--) {
    // Adding its lowest bit to a run of bits clears them all.
    if ((run & (run + (run & (0u - run)))) == 0u) {
      let chosen = vec4f(f32(run & 1u), f32((run >> 1u) & 1u), f32((run >> 2u) & 1u), f32(run >> 3u));
      let candidate = clamp(minimiser(centre, values, pulls * chosen), 0.0, 255.0);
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
    let around = near(row, strip.column);
    let best = bestLevel(siteOf(word, around), levelOf(word));
    changed = changed || (around.onPicture && best != levelOf(word));
    own[at] = withLevel(word, best);
    if (isLastRow(strip, row)) {
      break;
    }
  }
  noteChange(changed, lane);
}
