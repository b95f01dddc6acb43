// For paint.wgsl: widens an uncertainty map inside holes. A filled pixel is taken to differ from the truth as much as
// it differs from known pixels nearby: the first few beyond the hole in eight directions, weighted by their nearness.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32, gain: f32, mapGain: f32 }

const MAX_DISTANCE = 4096;

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  var shades = old;
  if (holesSample(y * params.width + x, 0u) > 0.0) {
    let own = pictureAt(y * params.width + x);
    var squares = vec3f(0.0);
    var weights = 1e-20;
    for (var i = 0u; i < 8u; i++) {
      let direction = vec2i(vec2u((i + i / 4u) % 3u, (i + i / 4u) / 3u)) - vec2i(1);
      var found = 0u;
      for (var distance = 1; distance < MAX_DISTANCE && found < 3u; distance += 1 + distance / 8) {
        let pixel = mirroredPixel(i32(x) + distance * direction.x, i32(y) + distance * direction.y);
        let known = holesSample(pixel, 0u) == 0.0;
        let gap = (pictureAt(pixel) - own) * params.gain;
        let weight = f32(known) / f32(distance * distance);
        squares += weight * gap * gap;
        weights += weight;
        found += u32(known);
      }
    }
    let before = old * params.mapGain;
    shades = sqrt(before * before + f32(SHADES_PER_LEVEL * SHADES_PER_LEVEL) * squares / weights) / params.mapGain;
  }
  return shades;
}
