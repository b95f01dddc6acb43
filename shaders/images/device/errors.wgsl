// For sum.wgsl: the squared differences between `picture` and `clean` in levels, and how many samples were compared.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, gain: f32 }

fn termsAt(x: u32, y: u32) -> vec4f {
  let pixel = y * params.width + x;
  let errors = (pictureAt(pixel) - cleanAt(pixel)) * params.gain;
  return select(vec4f(0.0), vec4f(sumOf3(errors * errors), 3.0, 0.0, 0.0), cleanIsFinite(pixel));
}
