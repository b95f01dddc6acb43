// How chains of spins are stored. A word of chains is 32 of them: chain 32 · word + b has bit b of one u32 for each
// site, and a set bit is the spin +1. Words come in blocks of WIDTH, and a block holds its sites in turn, with the word
// fastest. `Params` must have the member `sites`.

fn wordAt(word: u32, site: u32) -> u32 {
  return (word / WIDTH * params.sites + site) * WIDTH + word % WIDTH;
}

// A workgroup that takes a block is ROWS sites by WIDTH words. The CPU has one row, so that every load is one vector.
const ROWS = LANES / WIDTH;

fn rowOf(lane: u32) -> u32 {
  return select(lane / WIDTH, 0u, ROWS == 1u);
}

fn columnOf(lane: u32) -> u32 {
  return select(lane % WIDTH, lane, ROWS == 1u);
}
