// Swaps the spins of the chains that graph-exchange.wgsl has marked. A workgroup takes two words of neighbouring
// temperatures in a part of the sites, and its lanes take the sites of that part in turn.

struct Params {
  sites: u32, partSites: u32,
  // The words of one temperature, how many pairs of temperatures there are, and the colder one of the first pair.
  rungWords: u32, pairs: u32, firstRung: u32,
}

var<storage, read> swapping: array<u32>;
var<storage, read_write> spins: array<u32>;

fn invoke(group: u32, lane: u32) {
  let pair = group / params.rungWords % params.pairs;
  let part = group / params.rungWords / params.pairs;
  let word = (params.firstRung + 2u * pair) * params.rungWords + group % params.rungWords;
  var mask = 0u;
  for (var bit = 0u; bit < 32u; bit++) {
    mask |= swapping[32u * word + bit] << bit;
  }
  let end = select(min(params.sites, (part + 1u) * params.partSites), 0u, mask == 0u);
  for (var first = part * params.partSites; first < end; first += LANES) {
    let site = min(first + lane, end - 1u);
    let at = vec2u(wordAt(word, site), wordAt(word + params.rungWords, site));
    let colder = spins[at.x];
    let hotter = spins[at.y];
    if (first + lane < end) {
      spins[at.x] = colder ^ ((colder ^ hotter) & mask);
      spins[at.y] = hotter ^ ((colder ^ hotter) & mask);
    }
  }
}
