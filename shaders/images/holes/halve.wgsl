// Makes a plane from the next finer one, an invocation a value: the mean of those of its four that are known. If any
// value stays unknown, a word of this scale's row of `unfinished` is set.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, columns: u32, pitch: u32, scale: u32,
  finerColumns: u32, finerLines: u32, finerPitch: u32,
}

var<storage, read> finer: array<f32>;
var<storage, read_write> values: array<f32>;
var<storage, read_write> unfinished: array<f32>;

fn work(first: u32, lane: u32) {
  let x = first % params.pitch + lane;
  let y = first / params.pitch;
  var sum = 0.0;
  var known = 0.0;
  for (var i = 0u; i < 4u; i++) {
    let column = min(2u * x + i % 2u, params.finerColumns - 1u);
    let word = finer[planeIndex(column, min(2u * y + i / 2u, params.finerLines - 1u), params.finerPitch)];
    sum += select(0.0, levelIn(word), word > 0.0);
    known += f32(word > 0.0);
  }
  values[planeIndex(x, y, params.pitch)] = storedLevel(sum / max(known, 1.0), known > 0.0);
  if (known == 0.0 && x < params.columns) {
    unfinished[params.scale * LANES + lane] = 1.0;
  }
}
