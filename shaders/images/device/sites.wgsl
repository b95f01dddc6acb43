// Reads a band of a checkerboard by pixel. `even` and `odd` are its two colours; src/lattice/lattice.ts has the layout.

var<storage, read> even: array<u32>;
var<storage, read> odd: array<u32>;

// The word that holds a pixel's site.
fn wordOfPixel(x: u32, y: u32, sitesPerWord: u32) -> u32 {
  let at = (y - params.top + 1u) * params.stride + x / (2u * sitesPerWord);
  return select(even[at], odd[at], ((x + y) & 1u) == 1u);
}
