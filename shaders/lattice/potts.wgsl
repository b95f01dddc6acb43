// Half a sweep of a Potts grid, E = Σ cost(pixel, label) + β Σ [label ≠ label′]. A site's word is its label.
// `costs` and `counts` have a plane for each label. A temperature of 0 takes the best label; any other, a heat-bath
// draw.

struct Params {
  width: u32, height: u32, stride: u32, top: u32, rows: u32, rowsAbove: u32, colour: u32,
  sweep: u32, channel: u32, seedLow: u32, seedHigh: u32,
  labels: u32, beta: f32, temperature: f32,
  // Whether to add the labels drawn to `counts`.
  average: u32,
}

var<storage, read> costs: array<f32>;
var<storage, read_write> counts: array<u32>;

fn energyOf(label: u32, at: u32, around: Near) -> f32 {
  let unlike = select(around.weights, vec4f(0.0), around.words == vec4u(label));
  return costs[label * planeWords() + at] + params.beta * total(unlike);
}

// Each label replaces the choice so far with its share of the weight so far, so one pass draws.
fn drawLabel(at: u32, around: Near, best: u32, lowest: f32) -> u32 {
  var chosen = best;
  var sum = 0.0;
  for (var label = 0u; label < params.labels; label++) {
    let exponent = (lowest - energyOf(label, at, around)) / params.temperature;
    let weight = select(0.0, exp(max(exponent, -60.0)), exponent > -60.0);
    sum += weight;
    chosen = select(chosen, label, randomUnit() * sum < weight);
  }
  return chosen;
}

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  seedStrip(strip);
  var changed = false;
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    let around = near(row, strip.column);
    let now = own[at];
    var next = 0u;
    var lowest = 3e38;
    var present = 0.0;
    for (var label = 0u; label < params.labels; label++) {
      let energy = energyOf(label, at, around);
      next = select(next, label, energy < lowest);
      lowest = min(lowest, energy);
      present = select(present, energy, label == now);
    }
    if (params.temperature > 0.0) {
      next = drawLabel(at, around, next, lowest);
    } else {
      next = select(now, next, lowest < present - abs(present) * 1e-6);
    }
    changed = changed || (around.onPicture && next != now);
    own[at] = next;
    for (var label = 0u; label < params.labels * params.average; label++) {
      counts[label * planeWords() + at] += u32(next == label);
    }
    if (isLastRow(strip, row)) {
      break;
    }
  }
  noteChange(changed, lane);
}
