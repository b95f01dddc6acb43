// Evidence that differs between workgroups. `cases` has a row for each case, with a word for each column: a state, a
// value's bits, or MISSING. A step may be guarded, to run only where its column is observed, or only where it is not.

var<storage, read> cases: array<u32>;
var<private> firstOfCase: u32;

fn useCase(firstWord: u32) {
  firstOfCase = firstWord;
}

// A guard is 0 for none, else 2 (column + 1), plus 1 for "observed".
fn passes(guard: u32) -> bool {
  if guard == 0u {
    return true;
  }
  return (cases[firstOfCase + (guard >> 1u) - 1u] != MISSING) == ((guard & 1u) == 1u);
}

fn observe(variable: u32, column: u32) {
  assign(variable, cases[firstOfCase + column]);
}

fn rejectMismatch(variable: u32, column: u32) {
  let states = statesOf(variable);
  for (var s = 0u; s < SAMPLES; s++) {
    logWeights[s] += select(LOG_ZERO, 0.0, states[s] == cases[firstOfCase + column]);
  }
}
