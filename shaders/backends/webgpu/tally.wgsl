// Sums over a workgroup of 32 lanes, without atomics or subgroups. Each lane writes its values for 32 slots down a
// column of a tile on the chip; then each lane adds up one row. A slot costs a lane one store and one load, and the
// storage buffer is touched once for all 32 lanes. Call these in uniform control flow, with slots 0, 1, 2… in order.

var<storage, read_write> sums: array<f32>;

// Rows are 33 words apart, so that neither rows nor columns collide in a memory bank.
var<workgroup> tile: array<f32, 1056>;
var<workgroup> tileMax: f32;
var<private> firstSum: u32;
var<private> sumCarry: f32;

// From here on, sums[firstWord + slot] becomes carry times itself, plus the lanes' values.
fn beginTally(firstWord: u32, carry: f32) {
  firstSum = firstWord;
  sumCarry = carry;
}

fn flushTile(firstSlot: u32, slots: u32) {
  workgroupBarrier();
  if invocationLane < slots {
    let at = firstSum + firstSlot + invocationLane;
    let old = sums[at];
    var total = 0.0;
    for (var i = 0u; i < 32u; i++) {
      total += tile[invocationLane * 33u + i];
    }
    sums[at] = old * sumCarry + total;
  }
  workgroupBarrier();
}

fn tally(slot: u32, value: f32) {
  tile[(slot & 31u) * 33u + invocationLane] = value;
  if (slot & 31u) == 31u {
    flushTile(slot - 31u, 32u);
  }
}

fn endTally(slots: u32) {
  if (slots & 31u) != 0u {
    flushTile(slots & ~31u, slots & 31u);
  }
}

// The largest value of any lane. Not between beginTally and endTally.
fn groupMax(value: f32) -> f32 {
  tile[invocationLane] = value;
  workgroupBarrier();
  if invocationLane == 0u {
    var largest = value;
    for (var i = 1u; i < 32u; i++) {
      largest = max(largest, tile[i]);
    }
    tileMax = largest;
  }
  return workgroupUniformLoad(&tileMax);
}
