// Sums the powers of the energy and the magnetisation over a chunk of samples. An invocation takes one chunk of one
// slot. The powers are those of the distance from the chunk's first sample, so that float32 keeps a small variance.
//
// Below the critical temperature, single-spin updates hardly ever reverse a ferromagnet, so a chain stays on one side
// although a weak field b gives both some probability. But the mirror image of a state with magnetisation M has a known
// probability: r = exp(−2 b M / T) times its own. So only the states that point with the field are used, and each stands
// for itself and its mirror image, with the weight 1 + r. How often a chain changes sides then does not matter.

struct Params {
  slots: u32, replicas: u32, samples: u32, chunk: u32,
  // The field of a ferromagnet, and else 0.
  field: f32,
  // One over the number of spins.
  scale: f32,
}

// As in exchange.wgsl.
var<storage, read> ladder: array<f32>;
var<storage, read> series: array<f32>;
// A CHUNK record for each chunk and slot.
var<storage, read_write> chunks: array<f32>;

// The states that point against the field show in the means only if there are no others.
const OPPOSED_WEIGHT = 1e-18;

fn invoke(group: u32, lane: u32) {
  let items = (params.samples + params.chunk - 1u) / params.chunk * params.slots;
  let item = min(group * LANES + lane, items - 1u);
  let slot = item % params.slots;
  let first = item / params.slots * params.chunk;
  let beta = ladder[slot / params.replicas * RUNG_WORDS + RUNG_BETA];
  let origin = vec2f(series[2u * first * params.slots + slot], series[(2u * first + 1u) * params.slots + slot]);
  var counts = vec2f(0.0);
  var energies = vec2f(0.0);
  var absolutes = vec4f(0.0);
  var signedSum = 0.0;
  for (var step = 0u; step < params.chunk; step++) {
    let at = 2u * min(first + step, params.samples - 1u) * params.slots + slot;
    let magnetisation = series[at + params.slots];
    let alignment = params.field * magnetisation;
    // A state with no magnetisation has its mirror image among those that are used.
    let exponent = 2.0 * alignment * beta;
    let ratio = select(0.0, exp(-clamp(exponent, 0.0, 40.0)), alignment > 0.0 && exponent < 40.0);
    let share = ratio / (1.0 + ratio);
    let exists = select(0.0, 1.0, first + step < params.samples);
    let weight = exists * select(1.0 + ratio, OPPOSED_WEIGHT, alignment < 0.0);
    counts += vec2f(weight, select(exists, 0.0, alignment < 0.0));

    let mirrorGap = 2.0 * alignment * params.scale;
    let energy = (series[at] - origin.x) * params.scale + share * mirrorGap;
    energies += weight * vec2f(energy, energy * energy + share * (1.0 - share) * mirrorGap * mirrorGap);
    let absolute = (abs(magnetisation) - abs(origin.y)) * params.scale;
    let squared = absolute * absolute;
    absolutes += weight * vec4f(absolute, squared, squared * absolute, squared * squared);
    signedSum += weight * (magnetisation - origin.y - 2.0 * share * magnetisation) * params.scale;
  }
  if (group * LANES + lane < items) {
    let at = item * CHUNK_WORDS;
    chunks[at + CHUNK_FIRST_ENERGY] = origin.x;
    chunks[at + CHUNK_FIRST_MAGNETISATION] = origin.y;
    chunks[at + CHUNK_WEIGHT] = counts.x;
    chunks[at + CHUNK_USED] = counts.y;
    chunks[at + CHUNK_ENERGY] = energies.x;
    chunks[at + CHUNK_ENERGY2] = energies.y;
    chunks[at + CHUNK_ABSOLUTE] = absolutes.x;
    chunks[at + CHUNK_ABSOLUTE2] = absolutes.y;
    chunks[at + CHUNK_ABSOLUTE3] = absolutes.z;
    chunks[at + CHUNK_ABSOLUTE4] = absolutes.w;
    chunks[at + CHUNK_SIGNED] = signedSum;
  }
}
