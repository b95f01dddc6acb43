// Adds the unlike pairs, black sites and differing sites of every invocation of a dispatch to one record of `counts`:
// first within the workgroup, and then once for all its lanes. Call it once, in uniform control flow.

var<storage, read_write> counts: array<atomic<u32>>;
var<workgroup> groupCounts: array<atomic<u32>, COUNTS_WORDS>;

fn addCounts(group: u32, counted: vec3u) {
  atomicAdd(&groupCounts[COUNTS_UNLIKE_PAIRS], counted.x);
  atomicAdd(&groupCounts[COUNTS_BLACK], counted.y);
  atomicAdd(&groupCounts[COUNTS_DIFFERING], counted.z);
  workgroupBarrier();
  if (invocationLane < COUNTS_WORDS) {
    atomicAdd(&counts[params.firstRecord * COUNTS_WORDS + invocationLane], atomicLoad(&groupCounts[invocationLane]));
  }
}
