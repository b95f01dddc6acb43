// Adds up the partial counts of `count` workgroups, three planes of LANES words each, into one for each of this
// dispatch.

struct Params { count: u32, offset: u32 }

var<storage, read> partials: array<u32>;
var<storage, read_write> totals: array<u32>;

fn invoke(group: u32, lane: u32) {
  var sums = vec3u(0u);
  for (var source = group; source < params.count; source += params.groups) {
    let at = source * 3u * LANES + lane;
    sums += vec3u(partials[at], partials[at + LANES], partials[at + 2u * LANES]);
  }
  let at = (params.offset + group) * 3u * LANES + lane;
  totals[at] = sums.x;
  totals[at + LANES] = sums.y;
  totals[at + 2u * LANES] = sums.z;
}
