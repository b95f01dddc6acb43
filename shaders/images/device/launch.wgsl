// The start of every kernel on pictures. An invocation does `work(first, lane)` on the item first + lane, where `first`
// is the same in the whole workgroup. The kernel's `Params` begin with width, height, items and firstGroup.

fn invoke(group: u32, lane: u32) {
  let first = (params.firstGroup + group) * LANES;
  if (first + lane < params.items) {
    work(first, lane);
  }
}
