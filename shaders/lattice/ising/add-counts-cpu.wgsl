// The function of add-counts-gpu.wgsl, for the CPU. It has no atomics, so each workgroup has a record of its own.

var<storage, read_write> counts: array<u32>;

// A workgroup's counts are far below 2^24, so their sums as floats are exact.
fn addCounts(group: u32, counted: vec3u) {
  let at = (params.firstRecord + group) * COUNTS_WORDS;
  counts[at + COUNTS_UNLIKE_PAIRS] = u32(subgroupAdd(f32(counted.x)));
  counts[at + COUNTS_BLACK] = u32(subgroupAdd(f32(counted.y)));
  counts[at + COUNTS_DIFFERING] = u32(subgroupAdd(f32(counted.z)));
}
