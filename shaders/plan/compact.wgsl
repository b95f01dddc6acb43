// Operations for nodes that are not tables. Their parents are combined, a few at a time, in `total`. The operation
// that uses the total sets it back to 0.

var<private> total: f32;
// For Gibbs: the log weight of each state of the variable being drawn. These cannot be kept in `scores`, which the
// nodes around that variable overwrite as they are weighed.
var<private> candidates: array<f32, MAX_SCORES>;

fn takeTotal() -> f32 {
  let value = total;
  total = 0.0;
  return value;
}

fn addToTotal(row: u32) {
  total += numberAt(row);
}

fn raiseTotal(row: u32) {
  total = max(total, numberAt(row));
}

fn storeScore(k: u32) {
  scores[k] = takeTotal();
}

// log(1 − exp(x)) for x ≤ 0. Near 0 the subtraction would lose a small leak, so a series stands in.
fn logComplement(x: f32) -> f32 {
  let near = -x * (1.0 + x * (0.5 + x * (0.16666667 + x * 0.041666668)));
  let complement = select(1.0 - exp(max(x, -100.0)), near, x > -0.05);
  return select(LOG_ZERO, log(max(complement, 1e-37)), complement > 0.0);
}

// Noisy-MAX. For each state but the strongest, `scores` holds log P(that state or a weaker one); this leaves the log
// probability of each state. `ranking` is where the states are listed from the strongest down.
fn differenceRanks(ranking: u32, states: u32) {
  var upTo = 0.0;
  for (var rank = 1u; rank < states; rank++) {
    let below = scores[tables[ranking + rank]];
    scores[tables[ranking + rank - 1u]] = upTo + logComplement(clamp(below - upTo, -100.0, 0.0));
    upTo = below;
  }
}

// A deterministic node. From `firstCut` the tables hold its ascending cuts, then the state for each number passed.
fn classify(variable: u32, firstCut: u32, cuts: u32) {
  let score = takeTotal();
  var passed = 0u;
  for (var i = 0u; i < cuts; i++) {
    passed += u32(score >= numberAt(firstCut + i));
  }
  setState(variable, tables[firstCut + cuts + passed]);
}

// Weighs by the probability of state `row` under the scores.
fn weighByScores(row: u32, states: u32) {
  var score = 0.0;
  for (var k = 0u; k < states; k++) {
    score = select(score, scores[k], row == k);
  }
  let norm = exponentiate(states);
  logWeight += score - norm.x - log(norm.y);
}

fn clearLogWeight() {
  logWeight = 0.0;
}

fn storeCandidate(k: u32) {
  candidates[k] = logWeight;
}

// The tables hold, at `power`, the inverse of the chains' temperature.
fn scoreCandidates(states: u32, power: u32) {
  for (var k = 0u; k < states; k++) {
    scores[k] = max(candidates[k], LOG_ZERO) * numberAt(power);
  }
}
