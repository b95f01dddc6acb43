// Exact propagation with a case in each lane. A workgroup takes LANES cases at a time through a list of operations on
// tensors, which src/cases/program.ts writes.
//
// operations  a record for each operation, and the lists of offsets that they point to
// tables      the model's factors, each with a largest entry of 1, and before it its smallest positive entry
// findings    column after column, a state's index for each case; negative or NaN where it is missing
// work        each workgroup's tensors, with the lane fastest. Before a tensor comes a lower bound on its positive entries.
// answers     column after column: the status, the total's binary exponent, and the entries of the posteriors
// sums        for each LANES cases, the weighted sums of the posteriors that are tallied
//
// Some tensors are scaled by a power of two, which rounds nothing. The status of a case is its scaled total, which is
// positive; or UNSOLVED if some term might underflow or a sliced cell is missing, and the host then solves it in float64.

struct Params {
  operationWords: u32,
  workWords: u32,
  // A multiple of LANES, and the length of a column.
  cases: u32,
  talliedEntries: u32,
  // The binary exponent that a rescaled tensor's largest entry gets.
  headroom: u32,
}

var<storage, read> operations: array<u32>;
var<storage, read> tables: array<f32>;
var<storage, read> findings: array<u32>;
var<storage, read_write> work: array<f32>;
var<storage, read_write> answers: array<f32>;

const UNSOLVED = -1.0;
// A hundred times the smallest normal float32.
const MIN_TERM = 1e-36;

var<private> exponent: i32;
var<private> isUnsolved: bool;

// The state in a cell, or -1. The bits are tested, since WGSL need not support NaN.
fn stateAt(cell: u32) -> i32 {
  let bits = findings[cell];
  let isMissing = bits > 0x7f800000u && bits != 0x80000000u;
  return select(i32(bitcast<f32>(select(bits, 0u, isMissing))), -1, isMissing);
}

// 1 for each state that the cell allows, and 0 for the others.
fn enterEvidence(op: u32, own: u32, row: u32) {
  let result = own + operations[op + OP_RESULT];
  let state = stateAt(operations[op + OP_LEFT] * params.cases + row);
  let size = operations[op + OP_SIZE];
  for (var k = 0u; k < size; k++) {
    work[result + k * LANES] = select(0.0, 1.0, state < 0 || state == i32(k));
  }
  work[result - LANES] = 1.0;
}

// The part of a table that agrees with some cells. The list has each entry's offset, then each cell's column and stride.
fn slice(op: u32, own: u32, row: u32) {
  let result = own + operations[op + OP_RESULT];
  let size = operations[op + OP_SIZE];
  let offsets = params.operationWords + operations[op + OP_OFFSETS];
  var start = operations[op + OP_RIGHT];
  for (var j = 0u; j < operations[op + OP_TERMS]; j++) {
    let cell = offsets + size + 2u * j;
    let state = stateAt(operations[cell] * params.cases + row);
    isUnsolved = isUnsolved || state < 0;
    start += operations[cell + 1u] * u32(max(state, 0));
  }
  var low = 1.0;
  for (var i = 0u; i < size; i++) {
    let entry = tables[start + operations[offsets + i]];
    work[result + i * LANES] = entry;
    low = min(low, select(entry, 1.0, entry == 0.0));
  }
  work[result - LANES] = low;
}

// Scales a tensor by the power of two that gives its largest entry the exponent `headroom`, and finds its smallest.
fn rescale(op: u32, own: u32) {
  let tensor = own + operations[op + OP_RESULT];
  let size = operations[op + OP_SIZE];
  // Positive floats are ordered as their bits are. Taking 1 from the bits makes 0 the last of them.
  var high = 0u;
  var belowLow = 0xffffffffu;
  for (var i = 0u; i < size; i++) {
    let bits = bitcast<u32>(work[tensor + i * LANES]);
    high = max(high, bits);
    belowLow = min(belowLow, bits - 1u);
  }
  let biased = clamp(254u + params.headroom - min(high >> 23u, 253u), 1u, 254u);
  let scale = bitcast<f32>(biased << 23u);
  for (var i = 0u; i < size; i++) {
    work[tensor + i * LANES] *= scale;
  }
  let low = bitcast<f32>(belowLow + 1u);
  isUnsolved = isUnsolved || min(low, low * scale) < MIN_TERM;
  work[tensor - LANES] = low * scale;
  exponent += 127 - i32(biased);
}

fn rightEntry(isTable: bool, own: u32, offset: u32) -> f32 {
  var entry = 0.0;
  if isTable {
    entry = tables[offset];
  } else {
    entry = work[own + offset];
  }
  return entry;
}

// Each entry is a sum of products of two tensors. The list has the two offsets of each entry's first term, and then
// what each further term adds to them.
fn contract(op: u32, own: u32, isTable: bool) {
  let result = own + operations[op + OP_RESULT];
  let left = own + operations[op + OP_LEFT];
  let right = operations[op + OP_RIGHT];
  let size = operations[op + OP_SIZE];
  let offsets = params.operationWords + operations[op + OP_OFFSETS];
  let firstTerm = offsets + 2u * size;
  let endTerm = firstTerm + 2u * operations[op + OP_TERMS];
  let low = work[left - LANES] * rightEntry(isTable, own, right - select(LANES, 1u, isTable));
  isUnsolved = isUnsolved || low < MIN_TERM;
  for (var i = 0u; i < size; i++) {
    let a = left + operations[offsets + 2u * i];
    let b = right + operations[offsets + 2u * i + 1u];
    var sum = work[a] * rightEntry(isTable, own, b);
    for (var term = firstTerm; term < endTerm; term += 2u) {
      sum += work[a + operations[term]] * rightEntry(isTable, own, b + operations[term + 1u]);
    }
    work[result + i * LANES] = sum;
  }
  work[result - LANES] = low;
}

fn sumOf(tensor: u32, size: u32) -> f32 {
  var sum = 0.0;
  for (var i = 0u; i < size; i++) {
    sum += work[tensor + i * LANES];
  }
  return max(sum, MIN_TERM);
}

fn writePosterior(op: u32, own: u32, row: u32) {
  let tensor = own + operations[op + OP_LEFT];
  let size = operations[op + OP_SIZE];
  let column = ANSWER_WORDS + operations[op + OP_RESULT];
  let sum = sumOf(tensor, size);
  isUnsolved = isUnsolved || work[tensor - LANES] < MIN_TERM * sum;
  for (var i = 0u; i < size; i++) {
    // A GPU's division is not exact, and a certain state must have probability 1.
    let entry = work[tensor + i * LANES];
    answers[(column + i) * params.cases + row] = select(entry / sum, 1.0, entry == sum);
  }
}

// A column of the findings has the case's weight. It counts only if a bit of another column says so.
fn tallyPosterior(op: u32, own: u32, row: u32) {
  let tensor = own + operations[op + OP_LEFT];
  let size = operations[op + OP_SIZE];
  let slot = operations[op + OP_RESULT];
  let flags = u32(stateAt(operations[op + OP_OFFSETS] * params.cases + row));
  let counts = (flags & operations[op + OP_TERMS]) != 0u && !isUnsolved;
  let weight = bitcast<f32>(findings[operations[op + OP_RIGHT] * params.cases + row]);
  let share = select(0.0, weight / sumOf(tensor, size), counts);
  for (var i = 0u; i < size; i++) {
    tally(slot + i, work[tensor + i * LANES] * share);
  }
}

fn propagate(own: u32, row: u32) {
  exponent = 0;
  isUnsolved = false;
  var total = 0.0;
  // Some software adapters end long loops early. The status then stays 0.
  answers[ANSWER_STATUS * params.cases + row] = 0.0;
  for (var op = 0u; op < params.operationWords; op += OP_WORDS) {
    let kind = operations[op + OP_KIND];
    if kind == KIND_CONTRACT {
      contract(op, own, false);
    } else if kind == KIND_CONTRACT_TABLE {
      contract(op, own, true);
    } else if kind == KIND_RESCALE {
      rescale(op, own);
    } else if kind == KIND_EVIDENCE {
      enterEvidence(op, own, row);
    } else if kind == KIND_SLICE {
      slice(op, own, row);
    } else if kind == KIND_POSTERIOR {
      writePosterior(op, own, row);
    } else if kind == KIND_TALLY {
      tallyPosterior(op, own, row);
    } else if kind == KIND_TOTAL {
      total = work[own + operations[op + OP_LEFT]];
      isUnsolved = isUnsolved || total < MIN_TERM;
      answers[ANSWER_EXPONENT * params.cases + row] = f32(exponent);
    } else {
      answers[ANSWER_STATUS * params.cases + row] = select(total, UNSOLVED, isUnsolved);
    }
  }
}

fn invoke(group: u32, lane: u32) {
  for (var tile = group; tile * LANES < params.cases; tile += params.groups) {
    beginTally(tile * params.talliedEntries, 0.0);
    propagate(group * params.workWords + lane, tile * LANES + lane);
    endTally(params.talliedEntries);
  }
}
