// Samples in words, and small functions that the kernels on pictures share. A sample has 1 or 2 bytes and is a whole
// number, or has 4 and is a float.

// Larger than any sample that counts as finite.
const HUGE = 1e38;

// Tests the exponent, since WGSL may assume that no float is infinite or NaN. Samples from 2^100 up, which programs
// use to mark missing data, do not count as finite either.
fn isFiniteWord(word: u32) -> bool {
  return (word & 0x7f800000u) < 0x71800000u;
}

// The sample in the lowest bytes of a word. One that is not finite gives 0.
fn decodeSample(word: u32, bytes: u32, isSigned: u32) -> f32 {
  let spare = (32u - 8u * bytes) & 31u;
  var value = f32(i32(word & (0xffffffffu >> spare)));
  if (bytes == 4u) {
    value = bitcast<f32>(select(0u, word, isFiniteWord(word)));
  } else if (isSigned == 1u) {
    value = f32(bitcast<i32>(word << spare) >> spare);
  }
  return value;
}

// The nearest sample, in the lowest bytes of a word.
fn encodeSample(value: f32, bytes: u32, isSigned: u32) -> u32 {
  let ones = 0xffffffffu >> ((32u - 8u * bytes) & 31u);
  let lowest = -f32(isSigned * (ones / 2u + 1u));
  var word = bitcast<u32>(value);
  if (bytes < 4u) {
    word = bitcast<u32>(i32(floor(clamp(value, lowest, lowest + f32(ones)) + 0.5))) & ones;
  }
  return word;
}

// Moves sample `index` to the lowest bytes of its word. On the CPU, selects are faster than a shift that varies.
fn alignSample(word: u32, index: u32, bytes: u32) -> u32 {
  var aligned = word;
  if (bytes < 4u) {
    aligned = select(aligned, aligned >> 16u, ((index * bytes) & 2u) != 0u);
  }
  if (bytes == 1u) {
    aligned = select(aligned, aligned >> 8u, (index & 1u) != 0u);
  }
  return aligned;
}

// Reflects a coordinate into 0 to size - 1.
fn mirrored(at: i32, size: u32) -> u32 {
  let last = i32(size) - 1;
  let above = max(at, -1 - at);
  return u32(max(min(above, 2 * last + 1 - above), 0));
}

fn mirroredPixel(x: i32, y: i32) -> u32 {
  return mirrored(y, params.height) * params.width + mirrored(x, params.width);
}

fn sumOf3(terms: vec3f) -> f32 {
  return terms.x + terms.y + terms.z;
}

fn sumOf4(terms: vec4f) -> f32 {
  return (terms.x + terms.y) + (terms.z + terms.w);
}

fn channelOf(colour: vec3f, channel: u32) -> f32 {
  return select(select(colour.z, colour.y, channel == 1u), colour.x, channel == 0u);
}

fn withChannel(colour: vec3f, channel: u32, value: f32) -> vec3f {
  return select(colour, vec3f(value), vec3u(channel) == vec3u(0u, 1u, 2u));
}
