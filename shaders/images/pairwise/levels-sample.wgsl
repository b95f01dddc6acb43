// Half a Metropolis sweep: one symmetric jump a site, at the cost of two energies, one random word and one logarithm.
// `sums` gathers the levels, and `squares` their squared distances from the observed ones if SQUARES is set.

var<storage, read_write> sums: array<u32>;
var<storage, read_write> squares: array<f32>;

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  seedStrip(strip);
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    let word = own[at];
    let site = siteOf(word, neighboursOf(row, strip.column));
    let level = levelOf(word);
    // The lowest 8 bits give the jump's length, the next its sign, and the other 23 the uniform number that accepts it.
    let bits = randomBits();
    let length = f32(i32(((bits & 255u) * params.maxJump) >> 8u) + 1);
    let proposal = level + bitcast<f32>(bitcast<u32>(length) | ((bits & 256u) << 23u));
    let maxIncrease = -params.temperature * log((f32(i32(bits >> 9u)) + 0.5) * (1.0 / 8388608.0));
    let accepted = abs(proposal - 127.5) < 128.0 && energyAt(site, proposal) - energyAt(site, level) < maxIncrease;
    let next = select(level, proposal, accepted);
    let written = withLevel(word, next);
    own[at] = written;
    if (params.averaged >= 0) {
      sums[at] = sums[at] * u32(params.averaged > 0) + (written >> LEVEL_SHIFT);
      if (SQUARES == 1u) {
        squares[at] = squares[at] * f32(params.averaged > 0) + (next - site.observed) * (next - site.observed);
      }
    }
    if (isLastRow(strip, row)) {
      break;
    }
  }
}
