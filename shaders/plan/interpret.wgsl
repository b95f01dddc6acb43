// Runs a list of steps that it reads from the buffer `steps`. It is included once for each phase of a program, with
// PHASE replaced by the phase's name. The buffer opens with a word for each phase, which says where that phase lists
// the starts of its parts and the end of the last. A part is a run of STEP records, each followed by its TERM records.

fn PHASEAddTerm(rows: SampleWords, at: u32) -> SampleWords {
  var sum = statesOf(steps[at + TERM_VARIABLE]);
  let stride = steps[at + TERM_STRIDE];
  for (var s = 0u; s < SAMPLES; s++) {
    sum[s] = rows[s] + sum[s] * stride;
  }
  return sum;
}

fn PHASESteps(part: u32) {
  let bounds = steps[PHASENumber] + part;
  let end = steps[bounds + 1u];
  var at = steps[bounds];
  while at < end {
    let terms = steps[at + STEP_TERMS];
    let next = at + STEP_WORDS + terms * TERM_WORDS;
    if PHASEGuard(steps[at + STEP_GUARD]) {
      let code = steps[at + STEP_OPERATION];
      let base = sameWords(steps[at + STEP_BASE]);
      if terms == 0u {
        // This row is the same in every lane, which spares the CPU a load for each.
        PHASEUniform(code, base, steps[at + STEP_A], steps[at + STEP_B], steps[at + STEP_C]);
      } else {
        var rows = PHASEAddTerm(base, at + STEP_WORDS);
        for (var i = at + STEP_WORDS + TERM_WORDS; i < next; i += TERM_WORDS) {
          rows = PHASEAddTerm(rows, i);
        }
        PHASEVarying(code, rows, steps[at + STEP_A], steps[at + STEP_B], steps[at + STEP_C]);
      }
    }
    at = next;
  }
}
