// Adds up `termsAt(x, y)` for walk.wgsl. Multiples of CARRY move to a second float, so whole numbers add up exactly.

const CARRY = 65536.0;

var<private> lowSums: vec4f;
var<private> highSums: vec4f;

fn visit(x: u32, y: u32, item: u32) {
  let sums = lowSums + termsAt(x, y);
  let carried = trunc(sums * (1.0 / CARRY)) * CARRY;
  lowSums = sums - carried;
  highSums += carried;
}

fn setPartials(word: u32, item: u32, values: vec4f) {
  setPartial(word, item, values.x);
  setPartial(word + 1u, item, values.y);
  setPartial(word + 2u, item, values.z);
  setPartial(word + 3u, item, values.w);
}

fn finish(item: u32) {
  setPartials(0u, item, lowSums);
  setPartials(4u, item, highSums);
}
