// The table-driven form of a list of steps. It is included once for each phase of a program, with PHASE replaced by
// the phase's name. `steps` opens with, for each phase, where the bounds of its parts are. A step is its header
// (operation, number of terms, guard, row, three constants), then a variable and a stride for each term.

fn PHASESteps(part: u32) {
  let bounds = steps[PHASEIndex] + part;
  let end = steps[bounds + 1u];
  var at = steps[bounds];
  while at < end {
    let terms = steps[at + 1u];
    let next = at + 7u + 2u * terms;
    if PHASEGuard(steps[at + 2u]) {
      if terms == 0u {
        // This row is the same in every lane, which spares the CPU a load for each.
        PHASEUniform(steps[at], steps[at + 3u], steps[at + 4u], steps[at + 5u], steps[at + 6u]);
      } else {
        var row = steps[at + 3u] + term(steps[at + 7u], steps[at + 8u]);
        for (var i = at + 9u; i < next; i += 2u) {
          row += term(steps[i], steps[i + 1u]);
        }
        PHASEVarying(steps[at], row, steps[at + 4u], steps[at + 5u], steps[at + 6u]);
      }
    }
    at = next;
  }
}
