// Systematic resampling. The chains of a population have evenly spaced points along the sum of its weights, and a chain's
// ancestor is the one whose weight covers its point.

var<storage, read> cumulative: array<u32>;

struct Points { total: u32, offset: f32, spacing: f32 }

fn pointsOf(population: u32) -> Points {
  var total = 0u;
  for (var i = 0u; i < LANES; i++) {
    total += cumulative[firstOfRow(population, params.rows - 1u) + i];
  }
  // All the chains of a population share one random number.
  seedRandom(params.seedLow, params.seedHigh, vec4u(population, params.resamplings, ~1u, params.stream));
  return Points(total, randomUnit(), f32(total) / f32(params.rows * LANES));
}

// The chain whose weight covers a point between 0 and the population's total.
fn ancestorAt(population: u32, point: u32) -> u32 {
  let lastRow = firstOfRow(population, params.rows - 1u);
  var lane = 0u;
  var left = point;
  for (var i = 0u; i + 1u < LANES; i++) {
    let passes = lane == i && left >= cumulative[lastRow + i];
    left -= select(0u, cumulative[lastRow + i], passes);
    lane += u32(passes);
  }
  var row = 0u;
  for (var half = params.rows / 2u; half > 0u; half /= 2u) {
    row += select(0u, half, left >= cumulative[firstOfRow(population, row + half - 1u) + lane]);
  }
  return firstOfRow(population, row) + lane;
}

// `number` is the chain's within its population.
fn ancestorOf(population: u32, points: Points, number: u32) -> u32 {
  let point = (f32(number) + points.offset) * points.spacing;
  return ancestorAt(population, min(u32(i32(point)), points.total - 1u));
}
