// Metropolis sweeps of one chain for each workgroup, which is how the CPU anneals: a few long chains end lower than many
// short ones. A chain keeps each site's local field, so that the lanes can test LANES sites at once, and only a flip
// walks over edges. The couplings are whole numbers, so the fields never drift. All lanes make each flip together, as one
// scalar, which only the CPU can do. The result is near the Boltzmann distribution, but is not for sampling.
//
// spins, fields: by chain, `stride` sites: +1 or −1, and the site's field plus its couplings times its neighbours' spins
// laneBits: 2 to the power of each lane
// exponentials: EXPONENTIALS + LANES random numbers of mean 1. Each LANES sites take a run from a random place.

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  sites: u32,
  stride: u32,
  // The number of this dispatch's first sweep, and how many it makes. With none, it starts the chains afresh.
  sweep: u32,
  sweeps: u32,
  // In the units of the couplings. A flip changes the energy by twice the spin times its local field.
  halfTemperature: f32,
}

var<storage, read> laneBits: array<f32>;
var<storage, read> exponentials: array<f32>;
var<storage, read_write> spins: array<i32>;
var<storage, read_write> fields: array<i32>;

fn addToNeighbours(first: u32, site: u32, change: i32) {
  let end = firstEdgeOf(site + 1u);
  for (var edge = firstEdgeOf(site); edge < end; edge += EDGE_WORDS) {
    fields[first + neighbourAt(edge)] += change * bitcast<i32>(couplingBitsAt(edge));
  }
}

fn startChain(first: u32) {
  for (var site = 0u; site < params.sites; site++) {
    spins[first + site] = i32(randomBits() >> 31u) * 2 - 1;
    fields[first + site] = bitcast<i32>(fieldBitsOf(site));
  }
  for (var site = 0u; site < params.sites; site++) {
    addToNeighbours(first, site, spins[first + site]);
  }
}

fn accepts(at: u32, draw: u32) -> bool {
  return f32(spins[at] * fields[at]) < params.halfTemperature * exponentials[draw];
}

fn invoke(chain: u32, lane: u32) {
  let first = chain * params.stride;
  if params.sweeps == 0u {
    seedRandom(params.seedLow, params.seedHigh, vec4u(chain, params.sweep, 1u, params.stream));
    startChain(first);
  }
  let laneBit = laneBits[lane];
  for (var sweep = params.sweep; sweep != params.sweep + params.sweeps; sweep++) {
    seedRandom(params.seedLow, params.seedHigh, vec4u(chain, sweep, 0u, params.stream));
    for (var start = 0u; start < params.sites; start += LANES) {
      let draws = randomBits() % EXPONENTIALS;
      let sum = subgroupAdd(select(0.0, laneBit, accepts(first + start + lane, draws + lane)));
      // Adding 2^23 leaves a whole number in the low bits.
      for (var left = bitcast<u32>(sum + 8388608.0) & 0xffffu; left != 0u; left &= left - 1u) {
        let place = firstTrailingBit(left);
        let site = start + place;
        // An earlier flip among these sites may have changed the answer.
        if site < params.sites && accepts(first + site, draws + place) {
          let spin = -spins[first + site];
          spins[first + site] = spin;
          addToNeighbours(first, site, 2 * spin);
        }
      }
    }
  }
}
