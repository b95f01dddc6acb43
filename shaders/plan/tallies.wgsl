// Operations that add the samples to the sums. An invocation adds up its own samples, and `tally` adds up the lanes.

// Where the sums of this workgroup start, and what those that are there already are multiplied by.
var<private> firstOfSums: u32;
var<private> carriedShare: f32;

// A part of a program numbers its slots from 0, between these two steps.
fn beginPart(firstSlot: u32) {
  beginTally(firstOfSums + firstSlot, carriedShare);
}

fn endPart(slots: u32) {
  endTally(slots);
}

fn sumOfSamples(values: SampleFloats) -> f32 {
  var sum = values[0];
  for (var s = 1u; s < SAMPLES; s++) {
    sum += values[s];
  }
  return sum;
}

// Tallies each weight in the slot that its row numbers, if that is one of the `slots`.
fn tallyIndex(rows: SampleWords, firstSlot: u32, slots: u32) {
  for (var k = 0u; k < slots; k++) {
    var terms = SampleFloats();
    for (var s = 0u; s < SAMPLES; s++) {
      terms[s] = select(0.0, weights[s], rows[s] == k);
    }
    tally(firstSlot + k, sumOfSamples(terms));
  }
}

fn tallyState(variable: u32, firstSlot: u32, slots: u32) {
  tallyIndex(statesOf(variable), firstSlot, slots);
}

// Tallies a row of conditional probabilities, which varies less than the draw from it.
fn tallyRow(rows: SampleWords, firstSlot: u32, slots: u32) {
  for (var k = 0u; k < slots; k++) {
    var terms = SampleFloats();
    for (var s = 0u; s < SAMPLES; s++) {
      terms[s] = weights[s] * numberAt(rows[s] + k);
    }
    tally(firstSlot + k, sumOfSamples(terms));
  }
}

// The same for the probabilities that `drawFromScores` left.
fn tallyScores(firstSlot: u32, slots: u32) {
  for (var k = 0u; k < MAX_SCORES && k < slots; k++) {
    var terms = SampleFloats();
    for (var s = 0u; s < SAMPLES; s++) {
      terms[s] = weights[s] * scores[k * SAMPLES + s];
    }
    tally(firstSlot + k, sumOfSamples(terms));
  }
}

fn tallyMoments(variable: u32, firstSlot: u32) {
  let values = realsOf(variable);
  var terms = SampleFloats();
  var squares = SampleFloats();
  for (var s = 0u; s < SAMPLES; s++) {
    terms[s] = weights[s] * values[s];
    squares[s] = terms[s] * values[s];
  }
  tally(firstSlot, sumOfSamples(terms));
  tally(firstSlot + 1u, sumOfSamples(squares));
}

// Writes the WEIGHTS record that follows a weighted block's slots. `squares` is this lane's sum of squared weights.
fn storeWeights(firstWord: u32, squares: f32, logUnit: f32) {
  beginTally(firstWord, 0.0);
  tally(WEIGHTS_SUM_OF_SQUARES, squares);
  tally(WEIGHTS_LOG_UNIT, select(0.0, logUnit, invocationLane == 0u));
  endTally(WEIGHTS_WORDS);
}
