// For paint.wgsl: puts the unknown values of the finest plane into their channel.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  top: u32, rows: u32, black: f32, gain: f32, pitch: u32, channel: u32,
}

var<storage, read> values: array<f32>;

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let word = values[planeIndex(x, y, params.pitch)];
  return select(old, withChannel(old, params.channel, params.black + levelIn(word) / params.gain), word < 0.0);
}
