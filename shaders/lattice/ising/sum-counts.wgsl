// Adds up the counts that `count` workgroups of count.wgsl wrote, lane by lane, so that the host has few to read. Each
// workgroup sums its share of them into the record `offset + group` of `summedCounts`.

struct Params { count: u32, offset: u32 }

var<storage, read> partialCounts: array<u32>;
var<storage, read_write> summedCounts: array<u32>;

fn wordsOfRecord(record: u32, lane: u32) -> vec3u {
  let at = record * COUNTS_WORDS * LANES + lane;
  return vec3u(at + COUNTS_UNLIKE_PAIRS * LANES, at + COUNTS_BLACK * LANES, at + COUNTS_DIFFERING * LANES);
}

fn invoke(group: u32, lane: u32) {
  var sums = vec3u(0u);
  for (var record = group; record < params.count; record += params.groups) {
    let at = wordsOfRecord(record, lane);
    sums += vec3u(partialCounts[at.x], partialCounts[at.y], partialCounts[at.z]);
  }
  let at = wordsOfRecord(params.offset + group, lane);
  summedCounts[at.x] = sums.x;
  summedCounts[at.y] = sums.y;
  summedCounts[at.z] = sums.z;
}
