// The posterior variance of each pixel and axis of a patch under each component, an invocation a component.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  black: f32, gain: f32, growth: f32, reference: f32, lowest: f32, highest: f32,
  // As in describe.wgsl. Detail must stand out from the noise by this factor.
  margin: f32,
}

var<storage, read> mixture: array<f32>;
var<storage, read_write> variances: array<f32>;

// Detail that is too faint to stand out from the noise is missing from the mixture, and is lost. It has about this
// share of the noise's variance, and more for each direction in which detail was found.
const HIDDEN = 0.018;
const HIDDEN_BY_RANK = 0.003;

fn work(first: u32, lane: u32) {
  let component = first + lane;
  let record = component * COMPONENT_WORDS;
  for (var direction = 0u; direction < RANK; direction++) {
    for (var entry = 0u; entry < BLOCK_WORDS; entry++) {
      let part = mixture[basisRow(component, min(entry, DIMENSIONS - 1u)) + direction];
      square[placeOf(entry)] = select(0.0, part * deviationOf(entry), entry < DIMENSIONS);
    }
    transformBlock(true);
    for (var at = 0u; at < BLOCK_WORDS; at++) {
      vector[at] += mixture[record + GAINS + direction] * square[at] * square[at];
    }
  }
  let hidden = params.margin * params.margin * (HIDDEN + HIDDEN_BY_RANK * mixture[record + HEAD_RANK]);
  // The other directions are taken to spread evenly over the pixels. So does the noise in the surrounding mean, of
  // which averaging over patches leaves about half.
  for (var entry = 0u; entry < DIMENSIONS; entry++) {
    let isMean = placeOf(entry) % 64u == 0u;
    let share = mixture[record + HEAD_GAIN] + select(0.0, 32.0 / f32(AROUND * AROUND - 64u), isMean);
    // Faint detail is mostly fine, so coarse grain hides no more of it than noise at a middling frequency does.
    let hiding = min(deviationOf(entry), deviationOf(32u));
    let variance = share * deviationOf(entry) * deviationOf(entry) + hidden * hiding * hiding;
    for (var at = 0u; at < 64u; at++) {
      vector[placeOf(entry) / 64u * 64u + at] += variance / 64.0;
    }
  }
  for (var at = 0u; at < BLOCK_WORDS; at++) {
    variances[component * BLOCK_WORDS + at] = vector[at];
  }
}
