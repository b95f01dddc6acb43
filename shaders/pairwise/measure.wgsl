// Each chain's energy and the sum of its spins, over a part of the sites. A workgroup takes one word and a lane one of
// its chains. An edge counts at the later of its two sites.
//
// laneBits: 1 << lane. The CPU has no such shift for vectors, and would work it out again for every edge.
// partSums: by part, the energy of each chain and then the sum of spins of each

struct Params {
  sites: u32,
  words: u32,
  partSites: u32,
}

var<storage, read> laneBits: array<u32>;
var<storage, read> spins: array<u32>;
var<storage, read_write> partSums: array<f32>;

fn invoke(group: u32, lane: u32) {
  let word = group % params.words;
  let part = group / params.words;
  let first = wordAt(word, 0u);
  let bit = laneBits[lane];
  var energy = 0.0;
  var total = 0.0;
  for (var site = part * params.partSites; site < min(params.sites, (part + 1u) * params.partSites); site++) {
    let own = spins[first + site * WIDTH];
    let spin = select(1.0, -1.0, (own & bit) == 0u);
    total += spin;
    energy -= spin * bitcast<f32>(fieldBitsOf(site));
    let end = firstEdgeOf(site + 1u);
    for (var edge = firstEdgeOf(site); edge < end; edge += EDGE_WORDS) {
      if neighbourAt(edge) < site {
        let coupling = bitcast<f32>(couplingBitsAt(edge));
        energy += select(coupling, -coupling, ((own ^ spins[first + neighbourAt(edge) * WIDTH]) & bit) == 0u);
      }
    }
  }
  let at = (2u * part * params.words + word) * LANES + lane;
  partSums[at] = energy;
  partSums[at + params.words * LANES] = total;
}
