// Gives each chain of a spin system the spins of its ancestor. A workgroup takes COPIED_SITES sites of one word, and a
// lane gathers the 32 bits of one site at a time.
//
// oldSpins: the chains before resampling, laid out like `spins`

struct Params {
  sites: u32,
  words: u32,
}

var<storage, read> ancestors: array<u32>;
var<storage, read> oldSpins: array<u32>;
var<storage, read_write> spins: array<u32>;

fn invoke(group: u32, lane: u32) {
  let word = group % params.words;
  let first = group / params.words * COPIED_SITES;
  for (var start = first; start < min(params.sites, first + COPIED_SITES); start += LANES) {
    // The lanes past the end repeat the last site, and store nothing.
    let site = min(start + lane, params.sites - 1u);
    var bits = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
      let ancestor = ancestors[word * 32u + bit];
      bits |= ((oldSpins[wordAt(ancestor / 32u, site)] >> (ancestor % 32u)) & 1u) << bit;
    }
    if start + lane < params.sites {
      spins[wordAt(word, site)] = bits;
    }
  }
}
