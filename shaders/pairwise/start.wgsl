// Starts the chains. A workgroup sets PART_SITES sites of one block.
//
// patterns: by site, its spin in each of the `patternCount` given states, a bit for each

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  sites: u32,
  parts: u32,
  // The words take so many states in turn, first the given ones and then random ones. With 0, each chain has its own.
  states: u32,
  patternCount: u32,
  // Tells apart the starts that share a stream.
  start: u32,
}

var<storage, read> patterns: array<u32>;
var<storage, read_write> spins: array<u32>;

fn invoke(group: u32, lane: u32) {
  let blockIndex = group / params.parts;
  let firstSite = group % params.parts * PART_SITES + rowOf(lane);
  let word = blockIndex * WIDTH + columnOf(lane);
  let state = select(word % max(1u, params.states), word, params.states == 0u);
  let patternBit = select(0u, 1u << (state & 31u), state < params.patternCount);
  seedRandom(params.seedLow, params.seedHigh, vec4u(state, firstSite, 0x80000000u + params.start, params.stream));
  for (var site = firstSite; site < min(params.sites, (group % params.parts + 1u) * PART_SITES); site += ROWS) {
    let bits = randomBits();
    let isUp = select(bits >= 0x80000000u, (patterns[site] & patternBit) != 0u, patternBit != 0u);
    let same = select(0u, 0xffffffffu, isUp);
    spins[(blockIndex * params.sites + site) * WIDTH + columnOf(lane)] = select(same, bits, params.states == 0u);
  }
}
