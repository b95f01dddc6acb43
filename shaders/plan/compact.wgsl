// Steps for nodes that are not tables. Their parents are folded one at a time into `total`; the step that uses it
// sets it back to 0.

var<private> total: f32;
// For Gibbs: the log weight of each state of a variable, while `scores` serves the nodes that are weighed.
var<private> candidates: array<f32, STATES>;

fn takeTotal() -> f32 {
  let value = total;
  total = 0.0;
  return value;
}

fn add(row: u32) {
  total += numberAt(row);
}

fn addLargest(row: u32) {
  total = max(total, numberAt(row));
}

fn keepScore(row: u32, k: u32) {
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
fn separateRanks(row: u32, ranking: u32, states: u32) {
  var upTo = 0.0;
  for (var rank = 1u; rank < states; rank++) {
    let below = scores[tables[ranking + rank]];
    scores[tables[ranking + rank - 1u]] = upTo + logComplement(clamp(below - upTo, -100.0, 0.0));
    upTo = below;
  }
}

// A deterministic node. At `cuts` lie that many ascending cuts, then the state for each number of cuts passed.
fn classify(row: u32, variable: u32, cuts: u32, size: u32) {
  let score = takeTotal();
  var passed = 0u;
  for (var i = 0u; i < size; i++) {
    passed += u32(score >= numberAt(cuts + i));
  }
  setState(variable, tables[cuts + size + passed]);
}

// Weighs by the probability of state `row` under the scores.
fn weighScores(row: u32, states: u32) {
  var score = 0.0;
  for (var k = 0u; k < states; k++) {
    score = select(score, scores[k], row == k);
  }
  let norm = exponentiate(states);
  logWeight += score - norm.x - log(norm.y);
}

fn clearWeight(row: u32) {
  logWeight = 0.0;
}

fn keepCandidate(row: u32, k: u32) {
  candidates[k] = logWeight;
}

// The number at `power` is 1, or more when the chains are cooled.
fn scoreCandidates(row: u32, states: u32, power: u32) {
  for (var k = 0u; k < states; k++) {
    scores[k] = max(candidates[k], LOG_ZERO) * numberAt(power);
  }
}
