// Operations on continuous variables. The plan centres and scales each one in float64, so float32 is enough here.
// A Gaussian's `row` is the place of a GAUSSIAN record, which its inputs' coefficients follow.

var<private> spareNormal: f32;
var<private> hasSpareNormal: bool;
// For Gibbs: the product of the Gaussian factors of the variable being drawn, and the chain as it was before.
var<private> proposalPrecision: f32;
var<private> precisionTimesMean: f32;
var<private> previousState: u32;
var<private> previousLogWeight: f32;

fn realOf(variable: u32) -> f32 {
  return bitcast<f32>(stateOf(variable));
}

fn setReal(variable: u32, value: f32) {
  setState(variable, bitcast<u32>(value));
}

// Box and Muller's method, which makes two at a time.
fn randomNormal() -> f32 {
  hasSpareNormal = !hasSpareNormal;
  if !hasSpareNormal {
    return spareNormal;
  }
  let radius = sqrt(max(-2.0 * log(randomUnit()), 0.0));
  // A GPU's cosine is accurate only from −π to π.
  let angle = f32(i32(randomBits())) * 1.46291808e-9;
  spareNormal = select(radius, -radius, angle < 0.0) * cos(abs(angle) - 1.57079633);
  return radius * cos(angle);
}

// log Φ(z), with a small relative error in Φ however far out z is. The polynomial is Numerical Recipes' fit to erfc.
fn logNormalCdf(z: f32) -> f32 {
  let x = min(abs(z), 1e14) * 0.70710678;
  let t = 1.0 / (1.0 + 0.5 * x);
  let high = 0.27886807 + t * (-1.13520398 + t * (1.48851587 + t * (-0.82215223 + t * 0.17087277)));
  let fit = -1.26551223 + t * (1.00002368 + t * (0.37409196 + t * (0.09678418 + t * (-0.18628806 + t * high))));
  let tail = log(0.5 * t) - x * x + fit;
  return select(tail, log(1.0 - exp(max(tail, -100.0))), z > 0.0);
}

// A standard normal within (low, high), and the log of that interval's probability.
fn truncatedNormal(low: f32, high: f32) -> vec2f {
  // Work on the side where Φ is small, and so precise.
  let flip = low + high > 0.0;
  let a = select(low, -high, flip);
  let b = select(high, -low, flip);
  let logTop = logNormalCdf(b);
  let gap = clamp(logNormalCdf(a) - logTop, -100.0, 0.0);
  let u = randomUnit();
  let wanted = logTop + log(u + (1.0 - u) * exp(gap));
  // Newton's method on log Φ, from below, in whichever tail is nearer.
  let upper = wanted > -0.69314718;
  let goal = select(wanted, max(logComplement(min(wanted, 0.0)), -20.0), upper);
  var z = -sqrt(-2.0 * goal);
  for (var i = 0u; i < 5u; i++) {
    let reached = logNormalCdf(z);
    let slope = select(exp(min(-0.5 * z * z - 0.91893853 - reached, 50.0)), -z - 1.0 / min(z, -1.0), z < -20.0);
    z -= (reached - goal) / slope;
  }
  z = clamp(select(z, -z, upper), a, b);
  // Over a narrow interval the difference of two Φ cancels, but the density is nearly flat.
  let middle = 0.5 * (a + b);
  let width = b - a;
  let narrow = width * (1.0 + abs(middle)) < 0.01 && width > 0.0;
  let flat = log(max(width, 1e-37)) - 0.5 * middle * middle - 0.91893853;
  z = select(z, a + u * width, narrow);
  return vec2f(select(z, -z, flip), select(logTop + logComplement(gap), flat, narrow));
}

// Draws within the interval at `bounds`, and returns the log of its probability.
fn drawBetween(variable: u32, mean: f32, deviation: f32, bounds: u32) -> f32 {
  let limits = (vec2f(numberAt(bounds), numberAt(bounds + 1u)) - mean) / deviation;
  let drawn = truncatedNormal(clamp(limits.x, -1e14, 1e14), clamp(limits.y, -1e14, 1e14));
  setReal(variable, mean + deviation * drawn.x);
  return drawn.y;
}

fn addInput(row: u32, input: u32) {
  total += numberAt(row) * realOf(input);
}

// These two use up the total, in which the terms of the Gaussian's inputs have been summed.
fn takeMean(row: u32) -> f32 {
  return takeTotal() + numberAt(row + GAUSSIAN_INTERCEPT);
}

fn takeResidual(row: u32, variable: u32) -> f32 {
  return realOf(variable) - takeTotal() - numberAt(row + GAUSSIAN_INTERCEPT);
}

fn drawNormal(row: u32, variable: u32) {
  setReal(variable, takeMean(row) + numberAt(row + GAUSSIAN_DEVIATION) * randomNormal());
}

fn drawNormalBetween(row: u32, variable: u32, bounds: u32) {
  let logMass = drawBetween(variable, takeMean(row), numberAt(row + GAUSSIAN_DEVIATION), bounds);
  logWeight += logMass;
}

fn weighNormal(row: u32, variable: u32) {
  let z = min(abs(takeResidual(row, variable)) / numberAt(row + GAUSSIAN_DEVIATION), 1e15);
  logWeight += numberAt(row + GAUSSIAN_LOG_PEAK) - 0.5 * z * z;
}

fn rejectOutside(variable: u32, bounds: u32) {
  let value = realOf(variable);
  logWeight += select(LOG_ZERO, 0.0, value >= numberAt(bounds) && value <= numberAt(bounds + 1u));
}

fn probitScores() {
  let z = takeTotal();
  scores[0] = logNormalCdf(z);
  scores[1] = logNormalCdf(-z);
}

fn tallyMoments(variable: u32, firstSlot: u32) {
  let value = realOf(variable);
  tally(firstSlot, weight * value);
  tally(firstSlot + 1u, weight * value * value);
}

// Gibbs proposes a continuous variable from the product of its Gaussian factors, and accepts by the probability of its
// discrete children. When this is called, the log weight holds that probability at the old value.
fn beginProposal(variable: u32) {
  previousState = stateOf(variable);
  previousLogWeight = logWeight;
  logWeight = 0.0;
  proposalPrecision = 0.0;
  precisionTimesMean = 0.0;
  setReal(variable, 0.0);
}

// Multiplies the Gaussian of `child` into the proposal. The proposed variable's coefficient is at row + offset.
fn multiplyGaussian(row: u32, child: u32, offset: u32) {
  let deviation = numberAt(row + GAUSSIAN_DEVIATION);
  let slope = numberAt(row + offset) / deviation;
  proposalPrecision += slope * slope;
  precisionTimesMean += slope * takeResidual(row, child) / deviation;
}

fn propose(variable: u32) {
  setReal(variable, precisionTimesMean / proposalPrecision + randomNormal() / sqrt(proposalPrecision));
}

fn proposeBetween(variable: u32, bounds: u32) {
  _ = drawBetween(variable, precisionTimesMean / proposalPrecision, 1.0 / sqrt(proposalPrecision), bounds);
}

fn acceptOrReject(variable: u32) {
  setState(variable, select(previousState, stateOf(variable), log(randomUnit()) < logWeight - previousLogWeight));
}
