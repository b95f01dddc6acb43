// The functions of webgpu/tally.wgsl, for the CPU. A workgroup's lanes are SIMD lanes, so sums are subgroup operations.

var<storage, read_write> sums: array<f32>;

var<private> firstSum: u32;
var<private> sumCarry: f32;

fn beginTally(firstWord: u32, carry: f32) {
  firstSum = firstWord;
  sumCarry = carry;
}

fn tally(slot: u32, value: f32) {
  let total = subgroupAdd(value);
  sums[firstSum + slot] = sums[firstSum + slot] * sumCarry + total;
}

fn endTally(slots: u32) {}

fn groupSum(value: f32) -> f32 {
  return subgroupAdd(value);
}

fn groupMax(value: f32) -> f32 {
  return subgroupMax(value);
}
