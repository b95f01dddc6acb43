// Half sweeps of many periodic square lattices, called chains, each at its own temperature. An invocation updates one
// column of words of one chain down a strip of rows. A workgroup is ACROSS words wide. Where it holds whole chains, it
// can make several half sweeps in one dispatch.

struct Params {
  // The lattice's side, the words of a row of one colour, and the words of that row in all chains, with padding.
  size: u32, columns: u32, stride: u32, chains: u32,
  strip: u32,
  // The first half sweep's sweep and colour, and how many to make. With none, the dispatch sets the start instead.
  sweep: u32, colour: u32, halves: u32,
  // A start is these bits, with random ones where `randomMask` is set.
  startBits: u32, randomMask: u32,
  // Whether the last half sweep is counted, and how many records of `counts` a chain has.
  isCounted: u32, records: u32,
  offset: u32, seedLow: u32, seedHigh: u32,
}

// By colour, row, chain and column, with a row of padding at each end. The bits are those of spins.wgsl.
var<storage, read_write> spins: array<u32>;
// The number of each chain's temperature, and so of its table.
var<storage, read> rungOf: array<u32>;

struct ChainStrip { first: u32, end: u32, word: u32, column: u32 }

fn wordAt(colour: u32, row: u32, word: u32) -> u32 {
  return (1u + colour * params.size + row) * params.stride + word;
}

fn chainNeighbours(strip: ChainStrip, colour: u32, row: u32) -> vec4u {
  let other = 1u - colour;
  let at = wordAt(other, row, strip.word);
  let isLeft = looksLeft(row, colour);
  // Both candidates are read, since the CPU reads adjacent words for all its lanes at once.
  var adjacent = 0u;
  if (isLeft) {
    adjacent = select(spins[at - 1u], spins[at + params.columns - 1u], strip.column == 0u);
  } else {
    adjacent = select(spins[at + 1u], spins[at + 1u - params.columns], strip.column + 1u == params.columns);
  }
  let sameIndex = spins[at];
  let up = spins[wordAt(other, previousOf(row, params.size), strip.word)];
  let down = spins[wordAt(other, nextOf(row, params.size), strip.word)];
  return vec4u(up, down, sameIndex, besideOf(sameIndex, adjacent, strip.column, isLeft));
}

fn sweepChainStrip(strip: ChainStrip, table: Steps, colour: u32, isCounted: bool) -> vec2u {
  let sites = sitesOf(strip.column);
  var counted = vec2u(0u);
  for (var row = strip.first; ; row++) {
    let neighbours = chainNeighbours(strip, colour, row);
    let next = updateInterior(table, neighbours, 0u, sites, 0u);
    spins[wordAt(colour, row, strip.word)] = next;
    if (isCounted) {
      counted += countWord(next, neighbours, vec4u(sites));
    }
    if (row + 1u == strip.end) {
      break;
    }
  }
  return counted;
}

fn startStrip(strip: ChainStrip) {
  for (var row = strip.first; row < strip.end; row++) {
    for (var colour = 0u; colour < 2u; colour++) {
      let bits = params.startBits | (params.randomMask & randomBits());
      spins[wordAt(colour, row, strip.word)] = bits & sitesOf(strip.column);
    }
  }
}

fn invoke(group: u32, lane: u32) {
  let groupsAcross = params.stride / ACROSS;
  let stripIndex = group / groupsAcross * (LANES / ACROSS) + laneDown(lane);
  let word = group % groupsAcross * ACROSS + laneAcross(lane);
  let first = stripIndex * params.strip;
  let strip = ChainStrip(first, min(first + params.strip, params.size), word, word % params.columns);
  let chain = word / params.columns;
  seedRandom(params.seedLow, params.seedHigh, vec4u(word, first, params.sweep, params.colour));
  if (params.halves == 0u) {
    startStrip(strip);
  }
  let table = tableAt(rungOf[min(chain, params.chains - 1u)]);
  var counted = vec2u(0u);
  for (var half = 0u; half < params.halves; half++) {
    if (first < params.size) {
      let isCounted = params.isCounted == 1u && half + 1u == params.halves;
      counted = sweepChainStrip(strip, table, (params.colour + half) & 1u, isCounted);
    }
    endHalfSweep();
  }
  if (params.isCounted == 1u && first < params.size && chain < params.chains) {
    addChainCounts(chain, stripIndex * params.columns + strip.column, counted);
  }
}
