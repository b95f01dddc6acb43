// Half a sweep of a grid of spins: an invocation updates one column of words down a strip. The second half of a sweep
// of a periodic lattice can also count the result, since it has every pair of neighbours at hand.

var<storage, read> observed: array<u32>;

// Sites that lack one to four neighbours have tables of their own, with all nine steps.
fn updateBorder(neighbours: SpinNeighbours, pixels: u32, current: u32) -> u32 {
  let classes = Steps(0u, atLeast(neighbours.spins & ~neighbours.missing), pixels, vec4u(0u));
  var lacking = atLeast(neighbours.missing) & vec4u(neighbours.sites);
  var ones = 0u;
  for (var absent = 1u; absent <= 4u; absent++) {
    let sites = lacking.x ^ lacking.y;
    if (sites != 0u) {
      ones |= decide(tableAt(absent), classes, 9u, sites, current, false);
    }
    lacking = vec4u(lacking.y, lacking.z, lacking.w, 0u);
  }
  return ones;
}

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  if (DESCEND == 0u) {
    seedStrip(strip);
  }
  let toggle = rowMasksToggle(strip.column);
  var masks = rowMasks(strip.first - 1u, strip.column);
  let table = tableAt(0u);
  var changed = 0u;
  var counted = vec2u(0u);
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    masks ^= toggle;
    let neighbours = neighboursOf(row, strip.column, masks);
    let pixels = select(observed[select(at, 0u, PERIODIC == 1u)], 0u, PERIODIC == 1u);
    let current = select(0u, own[at], DESCEND == 1u);
    let missing = neighbours.missing;
    let edge = neighbours.sites & (missing.x | missing.y | missing.z | missing.w);
    var next = updateInterior(table, neighbours.spins, pixels, neighbours.sites ^ edge, current);
    if (edge != 0u) {
      next |= updateBorder(neighbours, pixels, current);
    }
    changed |= next ^ current;
    own[at] = next;
    if (PERIODIC == 1u && params.records > 0u) {
      counted += countWord(next, neighbours.spins, vec4u(neighbours.sites));
    }
    if (isLastRow(strip, row)) {
      break;
    }
  }
  if (DESCEND == 1u) {
    noteChange(changed != 0u, lane);
  }
  if (PERIODIC == 1u && params.records > 0u) {
    addCounts(group, vec3u(counted.x, counted.y, 0u));
  }
}
