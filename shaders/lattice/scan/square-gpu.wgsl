// How the invocations of square-sweep.wgsl work together on a GPU. A workgroup is several strips, one below another.

// A record for each chain.
var<storage, read_write> counts: array<atomic<u32>>;

fn laneAcross(lane: u32) -> u32 {
  return lane % ACROSS;
}

fn laneDown(lane: u32) -> u32 {
  return lane / ACROSS;
}

fn endHalfSweep() {
  storageBarrier();
}

fn addChainCounts(chain: u32, part: u32, counted: vec2u) {
  atomicAdd(&counts[chain * COUNTS_WORDS + COUNTS_UNLIKE_PAIRS], counted.x);
  atomicAdd(&counts[chain * COUNTS_WORDS + COUNTS_BLACK], counted.y);
}
