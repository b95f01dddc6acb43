// Half a sweep of a Potts grid, E = Σ cost(pixel, label) + β Σ [label ≠ label′]. A site's word is its label, and
// `costs` and `counts` have a plane for each label. A temperature of 0 takes the best label, and any other draws one
// from the site's conditional distribution. Each site has a label of cost 0, and no cost is above FORBIDDEN.

struct Params {
  width: u32, height: u32, stride: u32, top: u32, rows: u32, rowsAbove: u32, colour: u32,
  sweep: u32, channel: u32, seedLow: u32, seedHigh: u32,
  labels: u32, beta: f32, temperature: f32,
  // Whether to add the labels drawn to `counts`.
  average: u32,
}

var<storage, read> costs: array<f32>;
var<storage, read_write> counts: array<u32>;

fn energyOf(label: u32, at: u32, neighbours: Neighbours) -> f32 {
  let unlike = select(neighbours.weights, vec4f(0.0), neighbours.words == vec4u(label));
  return costs[label * planeWords() + at] + params.beta * total(unlike);
}

// Weighted reservoir sampling: each label replaces the choice with a probability of its share of the weight so far.
fn drawLabel(at: u32, neighbours: Neighbours, best: u32, lowest: f32) -> u32 {
  var chosen = best;
  var sum = 0.0;
  for (var label = 0u; label < params.labels; label++) {
    let exponent = (lowest - energyOf(label, at, neighbours)) / params.temperature;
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
    let neighbours = neighboursOf(row, strip.column);
    let current = own[at];
    var next = 0u;
    var lowest = FORBIDDEN;
    var currentEnergy = 0.0;
    for (var label = 0u; label < params.labels; label++) {
      let energy = energyOf(label, at, neighbours);
      next = select(next, label, energy < lowest);
      lowest = min(lowest, energy);
      currentEnergy = select(currentEnergy, energy, label == current);
    }
    if (params.temperature > 0.0) {
      next = drawLabel(at, neighbours, next, lowest);
    } else {
      next = select(current, next, lowest < currentEnergy - abs(currentEnergy) * 1e-6);
    }
    changed = changed || (neighbours.onPicture && next != current);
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
