// The table-driven form of a list of steps. It is included once for each phase of a program, with PHASE replaced by
// the phase's name. `steps` opens with, for each phase, where the bounds of its parts are. A step is its header
// (operation, number of terms, guard, row, three constants), then a variable and a stride for each term.

fn PHASESteps(part: u32) {
  let bounds = steps[PHASEIndex] + part;
  let end = steps[bounds + 1u];
  var at = steps[bounds];
  while at < end {
    let next = at + 7u + 2u * steps[at + 1u];
    if PHASEGuard(steps[at + 2u]) {
      var row = steps[at + 3u];
      for (var i = at + 7u; i < next; i += 2u) {
        row += term(steps[i], steps[i + 1u]);
      }
      PHASEStep(steps[at], row, steps[at + 4u], steps[at + 5u], steps[at + 6u]);
    }
    at = next;
  }
}
