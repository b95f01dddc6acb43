// Tells the host the last sweep in which descent moved anything. Invocations race, but all write the same number.

var<storage, read_write> lastChange: array<u32>;

fn noteChange(changed: bool, lane: u32) {
  if (changed) {
    lastChange[lane] = params.sweep + 1u;
  }
}
