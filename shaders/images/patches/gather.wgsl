// Gathers the patches that the mixture is fitted to, an invocation a patch. `vectors` gets a row for each. `labels`
// gets a first component, by the patch's contrast and the direction of its edges.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  black: f32, gain: f32, growth: f32, reference: f32, lowest: f32, highest: f32,
  // The log of the ratio between the mean squares of two classes of contrast.
  classWidth: f32,
}

var<storage, read_write> vectors: array<f32>;
var<storage, read_write> labels: array<u32>;

// The direction of the edges, from the structure tensor of the lowest cosines of the brightness.
fn orientation() -> u32 {
  let across = square[1] * square[1] + square[2] * square[2];
  let down = square[8] * square[8] + square[16] * square[16];
  let mixed = 2.0 * square[1] * square[8] + 1.4 * square[9] * (square[2] + square[16]);
  var best = 0u;
  var highest = -HUGE;
  for (var i = 0u; i < ORIENTATIONS; i++) {
    let angle = 6.2831853 * f32(i) / f32(ORIENTATIONS);
    let fit = (across - down) * cos(angle) + mixed * cos(angle - 1.5707963);
    best = select(best, i, fit > highest);
    highest = max(highest, fit);
  }
  return best;
}

fn work(first: u32, lane: u32) {
  let item = first + lane;
  var corner = spreadCorner(item, 8u);
  // The mixture would learn the blur of a filled hole, so a patch with one is exchanged, a few times at most.
  for (var attempt = 1u; attempt < 5u * HAS_HOLES; attempt++) {
    corner = select(corner, spreadCorner(item + attempt * 1000003u, 8u), hasHole(corner));
  }
  _ = loadPatch(corner);
  var squares = 0.0;
  for (var i = 0u; i < DIMENSIONS; i++) {
    vectors[item * DIMENSIONS + i] = vector[i];
    squares += vector[i] * vector[i];
  }
  let contrast = log(max(squares / f32(DIMENSIONS), 1.0)) / params.classWidth;
  let level = min(u32(contrast), CLASSES);
  let isFaint = squares > 1.15 * f32(DIMENSIONS);
  labels[item] = select(u32(isFaint), 2u + (level - 1u) * ORIENTATIONS + orientation(), level > 0u);
}
