// The same draws as rounds.wgsl, for a program too long for one dispatch. A block is a single round, and the program is
// cut into parts. A dispatch runs the parts of one stage, which do not depend on each other, with a workgroup for each
// part and block. First the `weigh` parts run, then one task adds up their log weights, and then the `tally` parts run.
//
// partLogWeights: by block, row and sample: the whole log weight in row 0, and then what each `weigh` part adds to it

var<storage, read_write> partLogWeights: array<f32>;

var<private> firstRow: u32;

fn storeLogWeights(row: u32) {
  for (var s = 0u; s < SAMPLES; s++) {
    partLogWeights[sampleNumber(firstRow + row, s)] = logWeights[s];
  }
}

fn addLogWeights(row: u32) {
  for (var s = 0u; s < SAMPLES; s++) {
    logWeights[s] += partLogWeights[sampleNumber(firstRow + row, s)];
  }
}

fn invoke(group: u32, lane: u32) {
  let index = group % params.positions;
  let part = params.firstPart + group / params.positions;
  let samples = beginBlock(params.firstPosition + index, select(params.weighParts + part, part, params.task == TASK_WEIGH));
  firstRow = index * (1u + params.weighParts);
  if params.task == TASK_WEIGH {
    weighSteps(part);
    storeLogWeights(1u + part);
    return;
  }

  if params.task == TASK_ADD {
    beginRound(samples);
    for (var row = 1u; row <= params.weighParts; row++) {
      addLogWeights(row);
    }
    storeLogWeights(0u);
  } else {
    addLogWeights(0u);
  }
  let largest = largestOfRound();
  if largest > IMPOSSIBLE_BELOW {
    takeWeights(largest);
    if params.task == TASK_TALLY {
      tallySteps(part);
    }
  }
  if params.task == TASK_ADD {
    beginPart(0u);
    tally(0u, laneWeight);
    endPart(1u);
    endBlock();
  }
}
