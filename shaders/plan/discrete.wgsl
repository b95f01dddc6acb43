// Operations on discrete variables. Each works on all the SAMPLES samples of an invocation. Its `rows` are, for each
// sample, a constant plus a term for each of some variables, and are most often places in `tables`. Its other
// parameters are constants of the plan. src/plan/steps/operations.ts lists the operations, and layouts.ts beside it
// defines the constants in capitals.

var<storage, read> tables: array<u32>;

var<private> logWeights: SampleFloats;
// What each sample counts for in tallies.
var<private> weights: SampleFloats;
// By state of the variable being drawn, and then by sample: a log probability, or after the draw a probability. Loops
// over the states also stop at MAX_SCORES, so that a driver can unroll them and keep a few scores in registers.
var<private> scores: array<f32, SCORE_WORDS>;

fn numberAt(index: u32) -> f32 {
  return bitcast<f32>(tables[index]);
}

// Starts the log weights of a workgroup's samples, of which only the first `wanted` can have any weight.
fn beginRound(wanted: u32) {
  for (var s = 0u; s < SAMPLES; s++) {
    logWeights[s] = select(LOG_ZERO, 0.0, sampleNumber(0u, s) < wanted);
  }
}

// The alias method, with one random word and one load. The row has mask + 1 columns, a power of two. The word's low
// bits pick one; its entry holds another state in those bits, and above them the signed threshold for keeping the
// column. Probabilities are thus multiples of 2^-32, and 0 is exact.
fn aliasDraws(rows: SampleWords, mask: u32) -> SampleWords {
  var drawn = SampleWords();
  for (var s = 0u; s < SAMPLES; s++) {
    let bits = randomBits();
    let column = bits & mask;
    let entry = tables[rows[s] + column];
    drawn[s] = select(entry, column, i32(bits | mask) < i32(entry)) & mask;
  }
  return drawn;
}

fn draw(rows: SampleWords, variable: u32, mask: u32) {
  setStates(variable, aliasDraws(rows, mask));
}

// Several variables are drawn at once as the bit fields of one state, which `unpack` takes apart.
var<private> jointStates: SampleWords;

fn drawJoint(rows: SampleWords, mask: u32) {
  jointStates = aliasDraws(rows, mask);
}

fn unpack(variable: u32, shift: u32, mask: u32) {
  var states = SampleWords();
  for (var s = 0u; s < SAMPLES; s++) {
    states[s] = (jointStates[s] >> shift) & mask;
  }
  setStates(variable, states);
}

// For a table with no randomness in it.
fn lookUp(rows: SampleWords, variable: u32) {
  var states = SampleWords();
  for (var s = 0u; s < SAMPLES; s++) {
    states[s] = tables[rows[s]];
  }
  setStates(variable, states);
}

fn assign(variable: u32, value: u32) {
  setStates(variable, sameWords(value));
}

fn weigh(rows: SampleWords) {
  for (var s = 0u; s < SAMPLES; s++) {
    logWeights[s] += numberAt(rows[s]);
  }
}

fn setScores(rows: SampleWords, states: u32) {
  for (var k = 0u; k < MAX_SCORES && k < states; k++) {
    for (var s = 0u; s < SAMPLES; s++) {
      scores[k * SAMPLES + s] = numberAt(rows[s] + k);
    }
  }
}

fn addScores(rows: SampleWords, states: u32) {
  for (var k = 0u; k < MAX_SCORES && k < states; k++) {
    for (var s = 0u; s < SAMPLES; s++) {
      scores[k * SAMPLES + s] += numberAt(rows[s] + k);
    }
  }
}

// Leaves exp(score − largest) in the scores of sample `s`, and returns the largest score and the sum of those.
fn exponentiate(s: u32, states: u32) -> vec2f {
  var largest = scores[s];
  for (var k = 1u; k < MAX_SCORES && k < states; k++) {
    largest = max(largest, scores[k * SAMPLES + s]);
  }
  var sum = 0.0;
  for (var k = 0u; k < MAX_SCORES && k < states; k++) {
    let share = exp(max(scores[k * SAMPLES + s] - largest, -100.0));
    scores[k * SAMPLES + s] = share;
    sum += share;
  }
  return vec2f(largest, sum);
}

// Draws a state in proportion to exp(score). With `weighted`, the weight is multiplied by their sum.
fn drawFromScores(variable: u32, states: u32, weighted: u32) {
  var drawn = SampleWords();
  for (var s = 0u; s < SAMPLES; s++) {
    let norm = exponentiate(s, states);
    let inverse = 1.0 / norm.y;
    // Shares are whole numbers out of 2^31, so a small one is not lost in a running float sum. They add up to a
    // little less, and what is left goes to the likeliest state.
    var left = i32(randomBits() >> 1u);
    var chosen = 0u;
    var likeliest = 0u;
    for (var k = 0u; k < MAX_SCORES && k < states; k++) {
      let at = k * SAMPLES + s;
      likeliest = select(likeliest, k, scores[at] > 0.99999);
      scores[at] *= inverse;
      left -= i32(scores[at] * 2147483000.0);
      chosen += u32(left >= 0);
    }
    drawn[s] = select(chosen, likeliest, left >= 0);
    if weighted == 1u {
      logWeights[s] += norm.x + log(norm.y);
    }
  }
  setStates(variable, drawn);
}
