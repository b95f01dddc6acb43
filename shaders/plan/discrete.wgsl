// Steps on discrete variables. Every step takes `row`, a constant plus the terms of some variables, which is most
// often a place in `tables`; its other arguments are constants of the plan.

var<storage, read> tables: array<u32>;

// Stands for log 0. It can be added a million times without overflow, and anything below DEAD counts as it.
const LOG_ZERO = -1e30;
const DEAD = -1e29;

var<private> logWeight: f32;
// What this lane's sample counts for in tallies.
var<private> weight: f32;
// One number for each state of the variable in hand: log probabilities, which `choose` turns into probabilities.
var<private> scores: array<f32, STATES>;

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

// Several variables at once, as the bit fields of one state.
var<private> together: u32;

fn drawTogether(row: u32, mask: u32) {
  together = aliasDraw(row, mask);
}

fn unpack(row: u32, variable: u32, shift: u32, mask: u32) {
  setState(variable, (together >> shift) & mask);
}

// For a table with no randomness in it.
fn lookUp(row: u32, variable: u32) {
  setState(variable, tables[row]);
}

fn assign(row: u32, variable: u32) {
  setState(variable, row);
}

fn weigh(row: u32) {
  logWeight += numberAt(row);
}

fn startScores(row: u32, states: u32) {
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
fn choose(row: u32, variable: u32, states: u32, weighted: u32) {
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
fn count(row: u32, firstSlot: u32, slots: u32) {
  for (var k = 0u; k < slots; k++) {
    tally(firstSlot + k, select(0.0, weight, row == k));
  }
}

fn countStates(row: u32, variable: u32, firstSlot: u32, slots: u32) {
  count(stateOf(variable), firstSlot, slots);
}

// Tallies a row of conditional probabilities, which varies less than the draw from it.
fn expectRow(row: u32, firstSlot: u32, slots: u32) {
  for (var k = 0u; k < slots; k++) {
    tally(firstSlot + k, weight * numberAt(row + k));
  }
}

// The same for the probabilities that `choose` left.
fn expectScores(row: u32, firstSlot: u32, slots: u32) {
  for (var k = 0u; k < slots; k++) {
    tally(firstSlot + k, weight * scores[k]);
  }
}

// The two words after a weighted block's slots: the sum of squared weights, and the log of the unit that all are in.
fn closeBlock(firstWord: u32, squares: f32, unit: f32) {
  beginTally(firstWord, 0.0);
  tally(0u, squares);
  tally(1u, select(0.0, unit, invocationLane == 0u));
  endTally(2u);
}
