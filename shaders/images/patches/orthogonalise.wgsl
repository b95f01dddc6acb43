// One step of the modified Gram-Schmidt process, an invocation a column of `images`. The columns after `pivot` lose
// their part along it, and the pivot goes into the mixture with length 1.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, pivot: u32 }

var<storage, read_write> images: array<f32>;
var<storage, read_write> mixture: array<f32>;

fn work(first: u32, lane: u32) {
  let component = first / RANK;
  let column = first % RANK + lane;
  let matrix = component * DIMENSIONS * RANK;
  if (first % RANK + LANES > params.pivot) {
    var squares = 1e-30;
    var product = 0.0;
    for (var i = 0u; i < DIMENSIONS; i++) {
      let entry = images[matrix + i * RANK + params.pivot];
      squares += entry * entry;
      product += entry * images[matrix + i * RANK + column];
    }
    // The pivot's own column is written back as it is, so others may read it meanwhile.
    let share = select(0.0, product / squares, column > params.pivot);
    for (var i = 0u; i < DIMENSIONS; i++) {
      images[matrix + i * RANK + column] -= share * images[matrix + i * RANK + params.pivot];
    }
    if (column == params.pivot) {
      for (var i = 0u; i < DIMENSIONS; i++) {
        mixture[basisRow(component, i) + params.pivot] = images[matrix + i * RANK + params.pivot] / sqrt(squares);
      }
    }
  }
}
