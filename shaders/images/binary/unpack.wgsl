// For paint.wgsl: paints a band of spins in the picture's two colours.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32, stride: u32,
  darkRed: f32, darkGreen: f32, darkBlue: f32, lightRed: f32, lightGreen: f32, lightBlue: f32,
}

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let dark = vec3f(params.darkRed, params.darkGreen, params.darkBlue);
  let light = vec3f(params.lightRed, params.lightGreen, params.lightBlue);
  // A float's exponent makes the site's bit, since a shift that varies is slow on the CPU.
  let site = (x >> 1u) & 31u;
  let word = wordOfPixel(x, y, 32u);
  let bit = bitcast<u32>(i32(bitcast<f32>((127u + (site & 15u)) << 23u)));
  return select(light, dark, (select(word, word >> 16u, site >= 16u) & bit) != 0u);
}
