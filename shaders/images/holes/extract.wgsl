// Puts one channel of `picture` into the finest plane, an invocation a pixel.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32, black: f32, gain: f32, pitch: u32, channel: u32 }

var<storage, read_write> values: array<f32>;

fn work(first: u32, lane: u32) {
  let x = first % params.pitch + lane;
  let y = first / params.pitch;
  let pixel = y * params.width + min(x, params.width - 1u);
  let level = max((pictureSample(pixel, params.channel) - params.black) * params.gain, 0.0);
  values[planeIndex(x, y, params.pitch)] = storedLevel(level, holesSample(pixel, params.channel) == 0.0);
}
