// Random numbers as a function of (seed, counter). Threefry4x32-20 turns the two into the state of sfc32, a fast
// generator that needs no multiply and whose own counter rules out short cycles.

var<private> generator: vec4u;

fn rotateLeft(x: u32, by: u32) -> u32 {
  return (x << by) | (x >> (32u - by));
}

// One round. It swaps words 1 and 3, so that every round mixes the same positions.
fn threefryRound(x: vec4u, first: u32, second: u32) -> vec4u {
  let a = x.x + x.y;
  let c = x.z + x.w;
  return vec4u(a, rotateLeft(x.w, second) ^ c, c, rotateLeft(x.y, first) ^ a);
}

fn threefry(key: vec4u, counter: vec4u) -> vec4u {
  var schedule = key;
  var spare = 0x1bd11bdau ^ key.x ^ key.y ^ key.z ^ key.w;
  var x = counter + key;
  // The rotations of eight rounds, a byte each; they alternate between the two halves.
  var now = vec2u(0x170d0b0au, 0x051b151au);
  var next = vec2u(0x12191106u, 0x140a0b14u);
  for (var injection = 1u; injection <= 5u; injection++) {
    for (var shift = 0u; shift < 32u; shift += 8u) {
      x = threefryRound(x, (now.x >> shift) & 31u, (now.y >> shift) & 31u);
    }
    let used = now;
    now = next;
    next = used;
    let oldest = schedule.x;
    schedule = vec4u(schedule.y, schedule.z, schedule.w, spare);
    spare = oldest;
    x += schedule + vec4u(0u, 0u, 0u, injection);
  }
  return x;
}

// Starts the stream that belongs to this counter. Costs about as much as twenty draws.
fn seedRandom(seedLow: u32, seedHigh: u32, counter: vec4u) {
  // The generator's counter starts level in all lanes, so the CPU keeps it as one scalar.
  generator = vec4u(threefry(vec4u(seedLow, seedHigh, 0u, 0u), counter).xyz, 1u);
}

fn randomBits() -> u32 {
  let s = generator;
  let bits = s.x + s.y + s.w;
  generator = vec4u(s.y ^ (s.y >> 9u), s.z + (s.z << 3u), rotateLeft(s.z, 21u) + bits, s.w + 1u);
  return bits;
}

// Uniform on (0, 1): never 0, never 1, and as fine as 2^-31 near 0.
fn randomUnit() -> f32 {
  return min((f32(i32(randomBits() >> 1u)) + 0.5) * 4.656612873e-10, 0.99999994);
}

// A number from 1 to 2 that changes erratically with `n`. Adding equal terms to a float32 sum rounds the same way again
// and again, which is a bias. When each sum has its terms scaled by another such number, the rounding errors are
// independent instead. They then average out, and count in the standard errors.
fn dither(n: u32) -> f32 {
  return bitcast<f32>(0x3f800000u | ((n * 0x9e3779b9u) >> 9u));
}
