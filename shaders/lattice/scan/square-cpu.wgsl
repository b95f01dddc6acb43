// The functions of square-gpu.wgsl, for the CPU. A workgroup is one strip, whose lanes keep in step by themselves.
// There are no atomics, so each invocation has a record of its own.

var<storage, read_write> counts: array<u32>;

fn laneAcross(lane: u32) -> u32 {
  return lane;
}

fn laneDown(lane: u32) -> u32 {
  return 0u;
}

fn endHalfSweep() {}

fn addChainCounts(chain: u32, part: u32, counted: vec2u) {
  let at = (chain * params.records + part) * COUNTS_WORDS;
  counts[at + COUNTS_UNLIKE_PAIRS] = counted.x;
  counts[at + COUNTS_BLACK] = counted.y;
}
