// Packs colours into the picture `painted`, in its rows from `top` on. An invocation owns the words of a few pixels.
// Another shader defines `colourAt(x, y, old)`, which gives a pixel's new samples from its old ones. Alpha stays.

var<storage, read_write> painted: array<u32>;
var<private> paintedWords: array<u32, WORDS_PER_PAINT>;

const PAINTED_PER_WORD = 4u / PAINTED_BYTES;

fn paintedShift(index: u32) -> u32 {
  return index % PAINTED_PER_WORD * 8u * PAINTED_BYTES;
}

fn paintedSample(index: u32) -> f32 {
  return decodeSample(paintedWords[index / PAINTED_PER_WORD] >> paintedShift(index), PAINTED_BYTES, PAINTED_SIGNED);
}

fn paintSample(index: u32, value: f32) {
  let ones = 0xffffffffu >> (32u - 8u * PAINTED_BYTES);
  let others = paintedWords[index / PAINTED_PER_WORD] & ~(ones << paintedShift(index));
  let bits = encodeSample(value, PAINTED_BYTES, PAINTED_SIGNED);
  paintedWords[index / PAINTED_PER_WORD] = others | (bits << paintedShift(index));
}

fn work(first: u32, lane: u32) {
  let item = params.top * params.width / PIXELS_PER_PAINT + first + lane;
  for (var word = 0u; word < WORDS_PER_PAINT; word++) {
    paintedWords[word] = painted[item * WORDS_PER_PAINT + word];
  }
  var y = item * PIXELS_PER_PAINT / params.width;
  var x = item * PIXELS_PER_PAINT - y * params.width;
  for (var i = 0u; i < PIXELS_PER_PAINT; i++) {
    let index = i * PAINTED_CHANNELS;
    var old = vec3f(paintedSample(index));
    if (PAINTED_COLOURS == 3u) {
      old = vec3f(old.x, paintedSample(index + 1u), paintedSample(index + 2u));
    }
    // The last invocation may have pixels past the end, which are padding.
    let colour = colourAt(x, min(y, params.top + params.rows - 1u), old);
    paintSample(index, colour.x);
    if (PAINTED_CHANNELS >= 3u) {
      paintSample(index + 1u, select(colour.x, colour.y, PAINTED_COLOURS == 3u));
      paintSample(index + 2u, select(colour.x, colour.z, PAINTED_COLOURS == 3u));
    }
    let wraps = x + 1u == params.width;
    x = select(x + 1u, 0u, wraps);
    y += u32(wraps);
  }
  for (var word = 0u; word < WORDS_PER_PAINT; word++) {
    painted[item * WORDS_PER_PAINT + word] = paintedWords[word];
  }
}
