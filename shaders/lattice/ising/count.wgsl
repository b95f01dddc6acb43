// Counts a strip's unlike pairs, black sites, and sites that differ from a second picture. Every pair has one site of
// colour 0, so only that colour is visited. Each invocation writes its own three words of `partialCounts`.

var<storage, read> ownCompared: array<u32>;
var<storage, read> otherCompared: array<u32>;
var<storage, read_write> partialCounts: array<u32>;

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  let toggle = rowMasksToggle(strip.column);
  var masks = rowMasks(strip.first - 1u, strip.column);
  var unlikePairs = 0u;
  var black = 0u;
  var differing = 0u;
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    masks ^= toggle;
    let neighbours = neighboursOf(row, strip.column, masks);
    let spins = own[at];
    let unlike = countOneBits((neighbours.spins ^ vec4u(spins)) & vec4u(neighbours.sites) & ~neighbours.missing);
    unlikePairs += unlike.x + unlike.y + unlike.z + unlike.w;
    black += countOneBits(spins) + countOneBits(neighbours.spins.z);
    if (PERIODIC == 0u) {
      differing += countOneBits(spins ^ ownCompared[at]) + countOneBits(neighbours.spins.z ^ otherCompared[at]);
    }
    if (isLastRow(strip, row)) {
      break;
    }
  }
  let at = (params.offset + group) * COUNTS_WORDS * LANES + lane;
  partialCounts[at + COUNTS_UNLIKE_PAIRS * LANES] = unlikePairs;
  partialCounts[at + COUNTS_BLACK * LANES] = black;
  partialCounts[at + COUNTS_DIFFERING * LANES] = differing;
}
