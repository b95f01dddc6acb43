// Weighted sums of `powers`, either over the coefficients of each cell or over the cells for each coefficient. An
// invocation makes one sum of `terms` terms, for one of the rows of `weights`.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  sums: u32, terms: u32, sumStep: u32, termStep: u32,
}

var<storage, read> powers: array<f32>;
var<storage, read> weights: array<f32>;
var<storage, read_write> totals: array<f32>;

// `sums`, the number of sums for each row of weights, is a multiple of LANES.
fn work(first: u32, lane: u32) {
  let start = (first % params.sums + lane) * params.sumStep;
  var total = 0.0;
  for (var term = 0u; term < params.terms; term++) {
    let weight = weights[first / params.sums * params.terms + term];
    if (weight != 0.0) {
      total += weight * powers[start + term * params.termStep];
    }
  }
  totals[first + lane] = total;
}
