// For paint.wgsl: 1 for each pixel of `picture` that is not finite or, if HAS_MASK is 1, where `mask` is black.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32 }

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let pixel = y * params.width + x;
  let masked = HAS_MASK == 1u && sumOf3(abs(maskAt(pixel))) == 0.0;
  return vec3f(f32(masked || !pictureIsFinite(pixel)));
}
