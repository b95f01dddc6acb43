// Sums over the lanes of a workgroup, without atomics or subgroups. Each lane writes its values for LANES slots down a
// column of a tile in workgroup memory; then each lane adds up one row. A slot costs a lane one store and one load, and
// the storage buffer is touched once for all lanes. Call these in uniform control flow, with slots 0, 1, 2… in order.

var<storage, read_write> sums: array<f32>;

// One word more than a row holds, so that neither rows nor columns collide in a memory bank.
const TALLY_STRIDE = LANES + 1u;
// LANES is a power of two, so this is also the mask that gives a slot's row.
const TALLY_LAST_ROW = LANES - 1u;
var<workgroup> tile: array<f32, LANES * TALLY_STRIDE>;
var<workgroup> tileResult: f32;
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
    for (var i = 0u; i < LANES; i++) {
      total += tile[invocationLane * TALLY_STRIDE + i];
    }
    sums[at] = old * sumCarry + total;
  }
  workgroupBarrier();
}

fn tally(slot: u32, value: f32) {
  tile[(slot & TALLY_LAST_ROW) * TALLY_STRIDE + invocationLane] = value;
  if (slot & TALLY_LAST_ROW) == TALLY_LAST_ROW {
    flushTile(slot - TALLY_LAST_ROW, LANES);
  }
}

fn endTally(slots: u32) {
  if (slots & TALLY_LAST_ROW) != 0u {
    flushTile(slots & ~TALLY_LAST_ROW, slots & TALLY_LAST_ROW);
  }
}

// The sum of the lanes' values, and the largest of them. Call neither between beginTally and endTally.
fn groupSum(value: f32) -> f32 {
  tile[invocationLane] = value;
  workgroupBarrier();
  if invocationLane == 0u {
    var total = value;
    for (var i = 1u; i < LANES; i++) {
      total += tile[i];
    }
    tileResult = total;
  }
  return workgroupUniformLoad(&tileResult);
}

fn groupMax(value: f32) -> f32 {
  tile[invocationLane] = value;
  workgroupBarrier();
  if invocationLane == 0u {
    var largest = value;
    for (var i = 1u; i < LANES; i++) {
      largest = max(largest, tile[i]);
    }
    tileResult = largest;
  }
  return workgroupUniformLoad(&tileResult);
}
