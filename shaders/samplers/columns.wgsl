// Copies some variables out of `chains` as columns that the host can use as they are: a byte for each sample, or a
// word where a byte is too small. A lane takes four samples in a row, and a workgroup up to COLUMNS_PER_GROUP columns.
//
// columns: a COLUMN record for each
// kept:    with `selects`, the numbers of the samples to copy

struct Params {
  variables: u32,
  columns: u32,
  // The length of a column, which is a multiple of 4 · LANES, and the word of `output` at which the first one starts.
  length: u32,
  firstWord: u32,
  selects: u32,
  lastSample: u32,
  lastPlace: u32,
}

var<storage, read> columns: array<u32>;
var<storage, read> kept: array<u32>;
var<storage, read_write> output: array<u32>;

// Past the end of the samples a column holds anything, but must not be read from outside the buffer.
fn sampleAt(place: u32) -> u32 {
  var sample = place;
  if params.selects == 1u {
    sample = kept[min(place, params.lastPlace)];
  }
  return min(sample, params.lastSample);
}

fn invoke(group: u32, lane: u32) {
  let tiles = params.length / (4u * LANES);
  let quad = group % tiles * LANES + lane;
  let samples = vec4u(sampleAt(4u * quad), sampleAt(4u * quad + 1u), sampleAt(4u * quad + 2u), sampleAt(4u * quad + 3u));
  let firstColumn = group / tiles * COLUMNS_PER_GROUP;
  for (var column = firstColumn; column < min(params.columns, firstColumn + COLUMNS_PER_GROUP); column++) {
    let variable = columns[column * COLUMN_WORDS + COLUMN_VARIABLE];
    let first = params.firstWord + columns[column * COLUMN_WORDS + COLUMN_BYTES_BEFORE] * (params.length / 4u);
    let a = stateOfSample(samples.x, variable);
    let b = stateOfSample(samples.y, variable);
    let c = stateOfSample(samples.z, variable);
    let d = stateOfSample(samples.w, variable);
    if columns[column * COLUMN_WORDS + COLUMN_BYTES] == 1u {
      output[first + quad] = a | (b << 8u) | (c << 16u) | (d << 24u);
    } else {
      output[first + 4u * quad] = a;
      output[first + 4u * quad + 1u] = b;
      output[first + 4u * quad + 2u] = c;
      output[first + 4u * quad + 3u] = d;
    }
  }
}
