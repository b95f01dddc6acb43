// Tells the host the last sweep in which descent changed a site, counted from 1. `lastChange` has a word for each lane.
// Workgroups race for those words, but all write the same number.

var<storage, read_write> lastChange: array<u32>;

fn noteChange(changed: bool, lane: u32) {
  if (changed) {
    lastChange[lane] = params.sweep + 1u;
  }
}
