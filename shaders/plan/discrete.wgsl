// Operations on discrete variables. An operation's `row` is a constant plus a term for each of some variables, and is
// most often a place in `tables`. Its other parameters are constants of the plan. src/plan/steps/operations.ts lists
// the operations, and layouts.ts beside it defines the constants in capitals.

var<storage, read> tables: array<u32>;

var<private> logWeight: f32;
// What this lane's sample counts for in tallies.
var<private> weight: f32;
// One number for each state of the variable being drawn: a log probability, or after the draw a probability.
var<private> scores: array<f32, MAX_SCORES>;

fn term(variable: u32, stride: u32) -> u32 {
  return stateOf(variable) * stride;
}

fn numberAt(index: u32) -> f32 {
  return bitcast<f32>(tables[index]);
}

// The alias method, with one random word and one load. The row has mask + 1 columns, a power of two. The word's low
// bits pick one; its entry holds another state in those bits, and above them the signed threshold for keeping the
// column. Probabilities are thus multiples of 2^-32, and 0 is exact.
fn aliasDraw(row: u32, mask: u32) -> u32 {
  let bits = randomBits();
  let column = bits & mask;
  let entry = tables[row + column];
  return select(entry, column, i32(bits | mask) < i32(entry)) & mask;
}

fn draw(row: u32, variable: u32, mask: u32) {
  setState(variable, aliasDraw(row, mask));
}

// Several variables are drawn at once as the bit fields of one state, which `unpack` takes apart.
var<private> jointState: u32;

fn drawJoint(row: u32, mask: u32) {
  jointState = aliasDraw(row, mask);
}

fn unpack(variable: u32, shift: u32, mask: u32) {
  setState(variable, (jointState >> shift) & mask);
}

// For a table with no randomness in it.
fn lookUp(row: u32, variable: u32) {
  setState(variable, tables[row]);
}

fn assign(variable: u32, value: u32) {
  setState(variable, value);
}

fn weigh(row: u32) {
  logWeight += numberAt(row);
}

fn setScores(row: u32, states: u32) {
  for (var k = 0u; k < states; k++) {
    scores[k] = numberAt(row + k);
  }
}

fn addScores(row: u32, states: u32) {
  for (var k = 0u; k < states; k++) {
    scores[k] += numberAt(row + k);
  }
}

// Leaves exp(score − largest) in `scores`, and returns the largest score and the sum of those.
fn exponentiate(states: u32) -> vec2f {
  var largest = scores[0];
  for (var k = 1u; k < states; k++) {
    largest = max(largest, scores[k]);
  }
  var sum = 0.0;
  for (var k = 0u; k < states; k++) {
    let share = exp(max(scores[k] - largest, -100.0));
    scores[k] = share;
    sum += share;
  }
  return vec2f(largest, sum);
}

// Draws a state in proportion to exp(score). With `weighted`, the weight is multiplied by their sum.
fn drawFromScores(variable: u32, states: u32, weighted: u32) {
  let norm = exponentiate(states);
  let inverse = 1.0 / norm.y;
  // Shares are whole numbers out of 2^31, so a small one is not lost in a running float sum. They add up to a
  // little less, and what is left goes to the likeliest state.
  var left = i32(randomBits() >> 1u);
  var chosen = 0u;
  var likeliest = 0u;
  for (var k = 0u; k < states; k++) {
    likeliest = select(likeliest, k, scores[k] > 0.99999);
    scores[k] *= inverse;
    left -= i32(scores[k] * 2147483000.0);
    chosen += u32(left >= 0);
  }
  setState(variable, select(chosen, likeliest, left >= 0));
  if weighted == 1u {
    logWeight += norm.x + log(norm.y);
  }
}

// Tallies the weight in the slot numbered `row`, if that is one of the `slots`.
fn tallyIndex(row: u32, firstSlot: u32, slots: u32) {
  for (var k = 0u; k < slots; k++) {
    tally(firstSlot + k, select(0.0, weight, row == k));
  }
}

fn tallyState(variable: u32, firstSlot: u32, slots: u32) {
  tallyIndex(stateOf(variable), firstSlot, slots);
}

// Tallies a row of conditional probabilities, which varies less than the draw from it.
fn tallyRow(row: u32, firstSlot: u32, slots: u32) {
  for (var k = 0u; k < slots; k++) {
    tally(firstSlot + k, weight * numberAt(row + k));
  }
}

// The same for the probabilities that `drawFromScores` left.
fn tallyScores(firstSlot: u32, slots: u32) {
  for (var k = 0u; k < slots; k++) {
    tally(firstSlot + k, weight * scores[k]);
  }
}

// Writes the WEIGHTS record that follows a weighted block's slots. `squares` is this lane's sum of squared weights.
fn storeWeights(firstWord: u32, squares: f32, logUnit: f32) {
  beginTally(firstWord, 0.0);
  tally(WEIGHTS_SUM_OF_SQUARES, squares);
  tally(WEIGHTS_LOG_UNIT, select(0.0, logUnit, invocationLane == 0u));
  endTally(WEIGHTS_WORDS);
}
