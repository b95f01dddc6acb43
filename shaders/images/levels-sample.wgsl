// Half a Metropolis sweep: one symmetric jump a site, at the cost of two energies, one random word and one logarithm.
// `sums` gathers the levels, and `squares` their squared distances from the observed ones if SPREAD is set.

var<storage, read_write> sums: array<u32>;
var<storage, read_write> squares: array<f32>;

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  seedStrip(strip);
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    let word = own[at];
    let site = siteOf(word, near(row, strip.column));
    let level = levelOf(word);
    let bits = randomBits();
    let length = f32(i32(((bits & 255u) * params.jump) >> 8u) + 1);
    let proposal = level + bitcast<f32>(bitcast<u32>(length) | ((bits & 256u) << 23u));
    let allowance = -params.temperature * log((f32(i32(bits >> 9u)) + 0.5) * (1.0 / LEVEL));
    let accepted = abs(proposal - 127.5) < 128.0 && energyAt(site, proposal) - energyAt(site, level) < allowance;
    let next = select(level, proposal, accepted);
    let written = withLevel(word, next);
    own[at] = written;
    if (params.averaged >= 0) {
      sums[at] = sums[at] * u32(params.averaged > 0) + (written >> 23u);
      if (SPREAD == 1u) {
        squares[at] = squares[at] * f32(params.averaged > 0) + (next - site.seen) * (next - site.seen);
      }
    }
    if (isLastRow(strip, row)) {
      break;
    }
  }
}
