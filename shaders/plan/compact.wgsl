// Operations for nodes that are not tables. Their parents are combined, a few at a time, in `totals`. The operation
// that uses a total sets it back to 0.

var<private> totals: SampleFloats;
// For Gibbs: the log weight of each state of the variable being drawn, laid out like `scores`. These cannot be kept in
// `scores`, which the nodes around that variable overwrite as they are weighed.
var<private> candidates: array<f32, SCORE_WORDS>;

fn takeTotal(s: u32) -> f32 {
  let value = totals[s];
  totals[s] = 0.0;
  return value;
}

fn addToTotal(rows: SampleWords) {
  for (var s = 0u; s < SAMPLES; s++) {
    totals[s] += numberAt(rows[s]);
  }
}

fn raiseTotal(rows: SampleWords) {
  for (var s = 0u; s < SAMPLES; s++) {
    totals[s] = max(totals[s], numberAt(rows[s]));
  }
}

fn storeScore(k: u32) {
  for (var s = 0u; s < SAMPLES; s++) {
    scores[k * SAMPLES + s] = takeTotal(s);
  }
}

// Noisy-MAX. For each state but the strongest, `scores` holds log P(that state or a weaker one); this leaves the log
// probability of each state. `ranking` is where the states are listed from the strongest down.
fn differenceRanks(ranking: u32, states: u32) {
  var upTo = SampleFloats();
  for (var rank = 1u; rank < states; rank++) {
    let stronger = tables[ranking + rank - 1u] * SAMPLES;
    let weaker = tables[ranking + rank] * SAMPLES;
    for (var s = 0u; s < SAMPLES; s++) {
      let below = scores[weaker + s];
      scores[stronger + s] = upTo[s] + logComplement(clamp(below - upTo[s], -100.0, 0.0));
      upTo[s] = below;
    }
  }
}

// A deterministic node. From `firstCut` the tables hold its ascending cuts, then the state for each number passed.
fn classify(variable: u32, firstCut: u32, cuts: u32) {
  var outcomes = sameWords(firstCut + cuts);
  for (var i = 0u; i < cuts; i++) {
    let cut = numberAt(firstCut + i);
    for (var s = 0u; s < SAMPLES; s++) {
      outcomes[s] += u32(totals[s] >= cut);
    }
  }
  totals = SampleFloats();
  lookUp(outcomes, variable);
}

// Weighs each sample by the probability, under the scores, of the state that its row numbers.
fn weighByScores(rows: SampleWords, states: u32) {
  for (var s = 0u; s < SAMPLES; s++) {
    var score = 0.0;
    for (var k = 0u; k < MAX_SCORES && k < states; k++) {
      score = select(score, scores[k * SAMPLES + s], rows[s] == k);
    }
    let norm = exponentiate(s, states);
    logWeights[s] += score - norm.x - log(norm.y);
  }
}

fn clearLogWeight() {
  logWeights = SampleFloats();
}

fn storeCandidate(k: u32) {
  for (var s = 0u; s < SAMPLES; s++) {
    candidates[k * SAMPLES + s] = logWeights[s];
  }
}

// The tables hold, at `power`, the inverse of the chains' temperature.
fn scoreCandidates(states: u32, power: u32) {
  for (var i = 0u; i < states * SAMPLES; i++) {
    scores[i] = max(candidates[i], LOG_ZERO) * numberAt(power);
  }
}
