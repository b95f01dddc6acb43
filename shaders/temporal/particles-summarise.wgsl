// Writes the summary of a block, once its particles have filled their columns of `values`. The kernel supplies
// `particleLogWeight`. A stratum is the particles that have one state in one column. Each has a unit of its own, so
// that its weight is known however far it has fallen behind the others.

const FEW_STRATA = 6u;

fn storeSum(at: u32, value: f32) {
  if invocationLane == 0u {
    sums[at] = value;
  }
}

fn storeMass(at: u32, logUnit: f32, weight: f32) {
  storeSum(at + MASS_LOG_UNIT, select(LOG_ZERO, logUnit, weight > 0.0));
  storeSum(at + MASS_WEIGHT, weight);
}

fn valueAt(column: u32) -> f32 {
  return bitcast<f32>(values[place(column)]);
}

// `logUnit` is that of the block's weights in `values`, which serves unless the stratum is far behind.
fn summariseStratum(blockId: u32, column: u32, state: u32, logUnit: f32, at: u32) {
  var sum = 0.0;
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    sum += select(0.0, valueAt(VALUES_WEIGHT), values[place(column)] == state);
  }
  var weight = groupSum(sum);
  var ownUnit = logUnit;
  if weight < 1e-10 {
    var largest = LOG_ZERO;
    for (var turn = 0u; turn < params.rounds; turn++) {
      useRound(blockId, turn);
      largest = max(largest, select(LOG_ZERO, particleLogWeight(), values[place(column)] == state));
    }
    ownUnit = groupMax(largest);
    sum = 0.0;
    for (var turn = 0u; turn < params.rounds && ownUnit > IMPOSSIBLE_BELOW; turn++) {
      useRound(blockId, turn);
      sum += select(0.0, relativeWeight(min(particleLogWeight() - ownUnit, 0.0)), values[place(column)] == state);
    }
    weight = groupSum(sum);
  }
  storeMass(at, ownUnit, weight);
}

// The same for all the strata of a column in one pass, which is quicker where there are many. A lane keeps a MASS for
// each in its variables.
fn summariseStrata(blockId: u32, column: u32, states: u32, at: u32) {
  for (var state = 0u; state < states; state++) {
    setReal(params.firstStratum + massAt(state) + MASS_LOG_UNIT, LOG_ZERO);
    setReal(params.firstStratum + massAt(state) + MASS_WEIGHT, 0.0);
  }
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    let mass = params.firstStratum + massAt(values[place(column)]);
    let logUnit = realOf(mass + MASS_LOG_UNIT);
    let sum = realOf(mass + MASS_WEIGHT);
    let logWeight = particleLogWeight();
    let smaller = relativeWeight(-abs(logWeight - logUnit));
    setReal(mass + MASS_LOG_UNIT, max(logUnit, logWeight));
    setReal(mass + MASS_WEIGHT, select(sum + smaller, sum * smaller + 1.0, logWeight > logUnit));
  }
  for (var state = 0u; state < states; state++) {
    let mass = params.firstStratum + massAt(state);
    let ownUnit = realOf(mass + MASS_LOG_UNIT);
    let logUnit = groupMax(ownUnit);
    storeMass(at + massAt(state), logUnit, groupSum(realOf(mass + MASS_WEIGHT) * relativeWeight(ownUnit - logUnit)));
  }
}

// The spread is taken around the mean, so that it keeps its digits when it is small.
fn summariseMoments(blockId: u32, column: u32, blockWeight: f32, at: u32) {
  var sum = 0.0;
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    let weight = valueAt(VALUES_WEIGHT);
    sum += select(0.0, weight * valueAt(column), weight > 0.0);
  }
  let rough = groupSum(sum) / blockWeight;
  var moments = vec3f(0.0, 0.0, 0.0);
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    let weight = valueAt(VALUES_WEIGHT);
    let distance = select(0.0, valueAt(column) - rough, weight > 0.0);
    moments += weight * vec3f(distance, distance * distance, valueAt(column + 1u));
  }
  let correction = groupSum(moments.x) / blockWeight;
  storeSum(at + MOMENTS_MEAN, rough + correction);
  storeSum(at + MOMENTS_BETWEEN, max(groupSum(moments.y) / blockWeight - correction * correction, 0.0));
  storeSum(at + MOMENTS_WITHIN, groupSum(moments.z) / blockWeight);
}

// `logUnit` is the largest log weight in the block.
fn summarise(blockId: u32, logUnit: f32) {
  var sum = 0.0;
  var squares = 0.0;
  for (var turn = 0u; turn < params.rounds; turn++) {
    useRound(blockId, turn);
    let weight = relativeWeight(particleLogWeight() - logUnit);
    values[place(VALUES_WEIGHT)] = bitcast<u32>(weight);
    sum += weight;
    squares += weight * weight;
  }
  let summary = blockSummary(blockId);
  let blockWeight = groupSum(sum);
  storeMass(summary + massAt(MASSES_TOTAL), logUnit, blockWeight);
  storeMass(summary + massAt(MASSES_SQUARES), 2.0 * logUnit, groupSum(squares));
  for (var i = 0u; i < params.discreteColumns; i++) {
    let record = params.discreteList + i * DISCRETE_WORDS;
    let column = tables[record + DISCRETE_COLUMN];
    let states = tables[record + DISCRETE_STATES];
    let first = summary + massAt(tables[record + DISCRETE_FIRST_MASS]);
    if states > FEW_STRATA {
      summariseStrata(blockId, column, states, first);
    } else {
      for (var state = 0u; state < states; state++) {
        summariseStratum(blockId, column, state, logUnit, first + massAt(state));
      }
    }
  }
  for (var i = 0u; i < params.continuousColumns; i++) {
    let column = tables[params.continuousList + i * CONTINUOUS_WORDS + CONTINUOUS_COLUMN];
    summariseMoments(blockId, column, blockWeight, summary + momentsAt(i));
  }
}
