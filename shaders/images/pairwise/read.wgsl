// For paint.wgsl: the words of a band of one channel, times `factor`.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32, stride: u32, factor: f32 }

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  return vec3f(f32(wordOfPixel(x, y, 1u)) * params.factor);
}
