// For sum.wgsl: the pixels that have an unknown sample.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32 }

fn termsAt(x: u32, y: u32) -> vec4f {
  return vec4f(min(sumOf3(holesAt(y * params.width + x)), 1.0), 0.0, 0.0, 0.0);
}
