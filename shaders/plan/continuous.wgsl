// Operations on continuous variables. The plan centres and scales each one in float64, so float32 is enough here.
// A Gaussian's row is the place of a GAUSSIAN record, which its inputs' coefficients follow.

// For Gibbs: the product of the Gaussian factors of the variable being drawn, and the chain as it was before.
var<private> proposalPrecisions: SampleFloats;
var<private> precisionsTimesMeans: SampleFloats;
var<private> previousStates: SampleWords;
var<private> previousLogWeights: SampleFloats;

fn realsOf(variable: u32) -> SampleFloats {
  let words = statesOf(variable);
  var values = SampleFloats();
  for (var s = 0u; s < SAMPLES; s++) {
    values[s] = bitcast<f32>(words[s]);
  }
  return values;
}

fn setReals(variable: u32, values: SampleFloats) {
  var words = SampleWords();
  for (var s = 0u; s < SAMPLES; s++) {
    words[s] = bitcast<u32>(values[s]);
  }
  setStates(variable, words);
}

// A draw within the interval at `bounds`, and the log of that interval's probability.
fn drawBetween(mean: f32, deviation: f32, bounds: u32) -> vec2f {
  let limits = (vec2f(numberAt(bounds), numberAt(bounds + 1u)) - mean) / deviation;
  let drawn = truncatedNormal(clamp(limits.x, -1e14, 1e14), clamp(limits.y, -1e14, 1e14));
  return vec2f(mean + deviation * drawn.x, drawn.y);
}

fn addInput(rows: SampleWords, input: u32) {
  let values = realsOf(input);
  for (var s = 0u; s < SAMPLES; s++) {
    totals[s] += numberAt(rows[s]) * values[s];
  }
}

// These two use up the total of sample `s`, in which the terms of the Gaussian's inputs have been summed.
fn takeMean(s: u32, row: u32) -> f32 {
  return takeTotal(s) + numberAt(row + GAUSSIAN_INTERCEPT);
}

fn takeResidual(s: u32, row: u32, value: f32) -> f32 {
  return value - takeTotal(s) - numberAt(row + GAUSSIAN_INTERCEPT);
}

fn drawNormal(rows: SampleWords, variable: u32) {
  var values = SampleFloats();
  for (var s = 0u; s < SAMPLES; s++) {
    values[s] = takeMean(s, rows[s]) + numberAt(rows[s] + GAUSSIAN_DEVIATION) * randomNormal();
  }
  setReals(variable, values);
}

fn drawNormalBetween(rows: SampleWords, variable: u32, bounds: u32) {
  var values = SampleFloats();
  for (var s = 0u; s < SAMPLES; s++) {
    let drawn = drawBetween(takeMean(s, rows[s]), numberAt(rows[s] + GAUSSIAN_DEVIATION), bounds);
    values[s] = drawn.x;
    logWeights[s] += drawn.y;
  }
  setReals(variable, values);
}

fn weighNormal(rows: SampleWords, variable: u32) {
  let values = realsOf(variable);
  for (var s = 0u; s < SAMPLES; s++) {
    let z = min(abs(takeResidual(s, rows[s], values[s])) / numberAt(rows[s] + GAUSSIAN_DEVIATION), 1e15);
    logWeights[s] += numberAt(rows[s] + GAUSSIAN_LOG_PEAK) - 0.5 * z * z;
  }
}

fn rejectOutside(variable: u32, bounds: u32) {
  let values = realsOf(variable);
  for (var s = 0u; s < SAMPLES; s++) {
    logWeights[s] += select(LOG_ZERO, 0.0, values[s] >= numberAt(bounds) && values[s] <= numberAt(bounds + 1u));
  }
}

fn probitScores() {
  for (var s = 0u; s < SAMPLES; s++) {
    let z = takeTotal(s);
    scores[s] = logNormalCdf(z);
    scores[SAMPLES + s] = logNormalCdf(-z);
  }
}

// Gibbs proposes a continuous variable from the product of its Gaussian factors, and accepts by the probability of its
// discrete children. When this is called, the log weight holds that probability at the old value.
fn beginProposal(variable: u32) {
  previousStates = statesOf(variable);
  previousLogWeights = logWeights;
  logWeights = SampleFloats();
  proposalPrecisions = SampleFloats();
  precisionsTimesMeans = SampleFloats();
  setReals(variable, SampleFloats());
}

// Multiplies the Gaussian of `child` into the proposal. The proposed variable's coefficient is at row + offset.
fn multiplyGaussian(rows: SampleWords, child: u32, offset: u32) {
  let values = realsOf(child);
  for (var s = 0u; s < SAMPLES; s++) {
    let deviation = numberAt(rows[s] + GAUSSIAN_DEVIATION);
    let slope = numberAt(rows[s] + offset) / deviation;
    proposalPrecisions[s] += slope * slope;
    precisionsTimesMeans[s] += slope * takeResidual(s, rows[s], values[s]) / deviation;
  }
}

fn propose(variable: u32) {
  var values = SampleFloats();
  for (var s = 0u; s < SAMPLES; s++) {
    values[s] = precisionsTimesMeans[s] / proposalPrecisions[s] + randomNormal() / sqrt(proposalPrecisions[s]);
  }
  setReals(variable, values);
}

fn proposeBetween(variable: u32, bounds: u32) {
  var values = SampleFloats();
  for (var s = 0u; s < SAMPLES; s++) {
    let mean = precisionsTimesMeans[s] / proposalPrecisions[s];
    values[s] = drawBetween(mean, 1.0 / sqrt(proposalPrecisions[s]), bounds).x;
  }
  setReals(variable, values);
}

fn acceptOrReject(variable: u32) {
  var states = statesOf(variable);
  for (var s = 0u; s < SAMPLES; s++) {
    states[s] = select(previousStates[s], states[s], log(randomUnit()) < logWeights[s] - previousLogWeights[s]);
  }
  setStates(variable, states);
}
