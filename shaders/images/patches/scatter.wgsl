// Adds one chunk of patches to their components' sums of products, after multiplying the old sums by `kept`. An
// invocation has four rows of one column, and fills in the entries that mirror those. `sizes` counts the patches.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, chunk: u32, kept: f32 }

var<storage, read> vectors: array<f32>;
var<storage, read> members: array<u32>;
var<storage, read_write> products: array<f32>;
var<storage, read_write> sizes: array<f32>;

fn addProduct(matrix: u32, row: u32, column: u32, sum: f32) {
  if (column >= row) {
    let total = params.kept * products[matrix + row * DIMENSIONS + column] + sum;
    products[matrix + row * DIMENSIONS + column] = total;
    products[matrix + column * DIMENSIONS + row] = total;
  }
}

fn work(first: u32, lane: u32) {
  let component = 4u * first / (DIMENSIONS * DIMENSIONS);
  let row = 4u * (first / DIMENSIONS) % DIMENSIONS;
  let column = first % DIMENSIONS + lane;
  if (first % DIMENSIONS + LANES > row) {
    let list = (params.chunk * COMPONENTS + component) * (CHUNK + 1u);
    let count = members[list];
    var sums = vec4f(0.0);
    for (var i = 1u; i <= count; i++) {
      let start = members[list + i] * DIMENSIONS;
      let at = start + row;
      let own = vectors[start + column];
      sums += own * vec4f(vectors[at], vectors[at + 1u], vectors[at + 2u], vectors[at + 3u]);
    }
    let matrix = component * DIMENSIONS * DIMENSIONS;
    addProduct(matrix, row, column, sums.x);
    addProduct(matrix, row + 1u, column, sums.y);
    addProduct(matrix, row + 2u, column, sums.z);
    addProduct(matrix, row + 3u, column, sums.w);
    if (row + column == 0u) {
      sizes[component] = params.kept * sizes[component] + f32(count);
    }
  }
}
