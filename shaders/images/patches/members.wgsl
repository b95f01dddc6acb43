// Lists the patches of each component, an invocation for one component in one CHUNK of patches. A list in `members`
// has its length first.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, start: u32 }

var<storage, read> labels: array<u32>;
var<storage, read_write> members: array<u32>;

fn work(first: u32, lane: u32) {
  let start = params.start + first / COMPONENTS * CHUNK;
  let list = (first + lane) * (CHUNK + 1u);
  var count = 0u;
  for (var i = start; i < start + CHUNK; i++) {
    if (labels[i] == first % COMPONENTS + lane) {
      count++;
      members[list + count] = i;
    }
  }
  members[list] = count;
}
