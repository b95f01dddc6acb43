// Operations that draw rare states more often than the model does, with weights that make up for it, and that label a
// particle with its latest rare event. A label is 0 for none, or else 1 + age · kinds + kind.

// A cohort is 32 neighbouring children, which mostly share their ancestor's stratum. Its draws of a variable are evenly
// spaced, so a state with a floor of 1/32 gets one of them, where independent draws would often give it none.
var<private> cohortSeed: u32;

fn seedCohort(blockId: u32, lane: u32) {
  // No lane of a particle's own generator is this large.
  let counter = vec4u(LANES + ((lane * params.rounds) >> 5u), blockId, params.time, params.stream);
  cohortSeed = threefry(vec4u(params.seedLow, params.seedHigh, 0u, 0u), counter).x;
}

// Uniform for each particle, and independent between variables. The mixing is MurmurHash3's.
fn spacedBits(variable: u32) -> u32 {
  let turn = (firstParticle / LANES) & (params.rounds - 1u);
  var bits = cohortSeed + variable * 0x9e3779b9u + (turn >> 5u) * 0x7feb352du;
  bits = (bits ^ (bits >> 16u)) * 0x85ebca6bu;
  bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
  bits ^= bits >> 16u;
  return bits + (((bits | 1u) * (invocationLane * params.rounds + turn)) << 27u);
}

// The row is an alias table of the proposal, as `aliasDraws` reads it, and then the log of each state's probability
// over its proposal.
fn drawProposed(rows: SampleWords, variable: u32, mask: u32) {
  let bits = rotateLeft(spacedBits(variable), countOneBits(mask));
  let entry = tables[rows[0] + (bits & mask)];
  let drawn = select(entry, bits, i32(bits | mask) < i32(entry)) & mask;
  setState(variable, drawn);
  logWeights[0] += numberAt(rows[0] + mask + 1u + drawn);
}

// Draws from the scores, with the probability of every possible state raised to at least the number in the row.
// The variable `isRare` is told whether the state that was drawn is a rare one.
fn drawWithFloor(rows: SampleWords, variable: u32, states: u32, isRare: u32) {
  let least = numberAt(rows[0]);
  for (var k = 0u; k < MAX_SCORES && k < states; k++) {
    candidates[k] = scores[k];
  }
  let norm = exponentiate(0u, states);
  var total = 0.0;
  for (var k = 0u; k < MAX_SCORES && k < states; k++) {
    scores[k] = select(0.0, max(scores[k] / norm.y, least), candidates[k] > IMPOSSIBLE_BELOW);
    total += scores[k];
  }
  var left = (f32(i32(spacedBits(variable) >> 9u)) + 0.5) * 1.1920929e-7 * total;
  var chosen = 0u;
  var proposed = 1.0;
  var score = LOG_ZERO;
  for (var k = 0u; k < MAX_SCORES && k < states; k++) {
    let reached = left > 0.0 && scores[k] > 0.0;
    chosen = select(chosen, k, reached);
    proposed = select(proposed, scores[k] / total, reached);
    score = select(score, candidates[k], reached);
    left -= scores[k];
  }
  let logProbability = score - norm.x - log(norm.y);
  logWeights[0] += logProbability - log(proposed);
  setState(variable, chosen);
  setState(isRare, u32(logProbability < LOG_RARE));
}

// The row holds the label of the event that has just been drawn, or 0 if it is no rare one.
fn noteEvent(rows: SampleWords, label: u32) {
  let fresh = tables[rows[0]];
  setState(label, select(fresh, stateOf(label), fresh == 0u));
}

// Age a becomes a + 1 at every multiple of 4^a steps, so each age gathers the events of four times as many steps.
fn ageEvent(label: u32, kinds: u32) {
  let held = stateOf(label);
  var oldestDue = 0u;
  while oldestDue + 2u < AGES && params.time % (4u << (2u * oldestDue)) == 0u {
    oldestDue++;
  }
  setState(label, held + select(0u, kinds, held > 0u && held <= (oldestDue + 1u) * kinds));
}

// The row is a sum of terms of the discrete states, whose remainder stands for their joint state.
fn storeJointState(rows: SampleWords, column: u32) {
  values[place(column)] = rows[0] % JOINT_STRATA;
}
