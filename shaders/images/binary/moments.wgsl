// For sum.wgsl, at the interior pixels of every `rowStep`-th row: the spin, its product with half the sum of its four
// neighbours, whether its eight neighbours are alike, and whether it differs from them as well.

fn spinAt(x: u32, y: u32) -> f32 {
  return select(1.0, -1.0, isBlack(x, y));
}

fn termsAt(x: u32, y: u32) -> vec4f {
  var terms = vec4f(0.0);
  if (y > 0u && y + 1u < params.height && (y - 1u) % params.rowStep == 0u) {
    if (x > 0u && x + 1u < params.width) {
      var sides = 0.0;
      var nine = 0.0;
      for (var i = 0u; i < 9u; i++) {
        let spin = spinAt(x + i % 3u - 1u, y + i / 3u - 1u);
        sides += f32(i % 2u) * spin;
        nine += spin;
      }
      let own = spinAt(x, y);
      terms = vec4f(own, 0.5 * own * sides, f32(abs(nine - own) == 8.0), f32(own * (nine - own) == -8.0));
    }
  }
  return terms;
}
