// Records the energy and the magnetisation of every chain, and exchanges temperatures. A replica has a chain at each
// temperature, and a slot is one temperature of one replica. An invocation takes two neighbouring slots of a replica,
// and swaps their chains with the probability min(1, exp((β − β′)(E − E′))). Even and odd pairs take turns.
// Each kind of chain defines `takeMeasures`, which gives a slot's totals E and M, and `settlePair`, which swaps.

struct Params {
  temperatures: u32, replicas: u32,
  // How many samples the chains have measured, which is 1 if they can exchange, and the first one's place in `series`.
  samples: u32, position: u32,
  // Counts the exchanges, and selects their random stream.
  round: u32,
  seedLow: u32, seedHigh: u32,
  // For `takeMeasures`.
  records: u32, sites: f32, field: f32,
}

// A RUNG record for each temperature, coldest first.
var<storage, read> ladder: array<f32>;
// How often each slot has swapped with the next hotter one.
var<storage, read_write> swaps: array<u32>;
// By sample: E for each slot, and then M for each slot.
var<storage, read_write> series: array<f32>;

// Returns the energy.
fn recordSlot(sample: u32, slot: u32) -> f32 {
  let slots = params.temperatures * params.replicas;
  let measures = takeMeasures(sample, slot);
  let at = 2u * (params.position + sample) * slots + slot;
  series[at] = measures.x;
  series[at + slots] = measures.y;
  return measures.x;
}

fn invoke(group: u32, lane: u32) {
  let pairs = params.temperatures / 2u + 1u;
  let items = params.samples * pairs * params.replicas;
  let isActive = group * LANES + lane < items;
  let item = min(group * LANES + lane, items - 1u);
  let replica = item % params.replicas;
  let sample = item / params.replicas / pairs;
  // The first and the last pair may lack one of their slots.
  let upper = 2u * (item / params.replicas % pairs) + (params.round & 1u);
  let hasColder = isActive && upper > 0u && upper <= params.temperatures;
  let hasHotter = isActive && upper < params.temperatures;
  let rungs = min(vec2u(max(upper, 1u) - 1u, upper), vec2u(params.temperatures - 1u));
  let slots = rungs * params.replicas + vec2u(replica);
  var gain = 0.0;
  if (hasColder) {
    gain += recordSlot(sample, slots.x);
  }
  if (hasHotter) {
    gain -= recordSlot(sample, slots.y);
  }
  if (hasColder && hasHotter) {
    seedRandom(params.seedLow, params.seedHigh, vec4u(item, 0u, params.round, STREAM));
    let isSwapped = log(randomUnit()) < gain * ladder[rungs.x * RUNG_WORDS + RUNG_BETA_GAP];
    settlePair(slots, rungs, isSwapped);
    swaps[slots.x] = swaps[slots.x] + select(0u, 1u, isSwapped);
  }
}
