// The first half of a step of orthogonal iteration: multiplies each component's directions by its covariance, less
// `shift` times the identity. An invocation makes four rows of one column of `images`.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, shift: f32 }

var<storage, read> products: array<f32>;
var<storage, read> sizes: array<f32>;
var<storage, read> mixture: array<f32>;
var<storage, read_write> images: array<f32>;

fn work(first: u32, lane: u32) {
  let component = 4u * first / (DIMENSIONS * RANK);
  let row = 4u * (first / RANK) % DIMENSIONS;
  let column = first % RANK + lane;
  var sums = vec4f(0.0);
  for (var i = 0u; i < DIMENSIONS; i++) {
    let at = (component * DIMENSIONS + i) * DIMENSIONS + row;
    let own = mixture[basisRow(component, i) + column];
    sums += own * vec4f(products[at], products[at + 1u], products[at + 2u], products[at + 3u]);
  }
  sums /= max(sizes[component], 1.0);
  for (var i = 0u; i < 4u; i++) {
    let old = mixture[basisRow(component, row + i) + column];
    images[(component * DIMENSIONS + row + i) * RANK + column] = sums.x - params.shift * old;
    sums = sums.yzwx;
  }
}
