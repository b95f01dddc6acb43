// Sets one colour of a band to a channel of `picture`, an invocation a site. levels.wgsl describes a site's word.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  black: f32, gain: f32, top: u32, stride: u32, colour: u32, channel: u32,
}

var<storage, read_write> state: array<u32>;

fn work(first: u32, lane: u32) {
  let y = params.top + first / params.stride;
  let x = 2u * (first % params.stride + lane) + ((y + params.colour) & 1u);
  let pixel = y * params.width + min(x, params.width - 1u);
  let level = u32(i32(channelOf(observedLevels(pictureAt(pixel)), params.channel)));
  let word = (level << LEVEL_SHIFT) | select(0u, MISSING, holesOf(pixel).x > 0.0) | level;
  state[params.stride + first + lane] = select(0u, word, x < params.width);
}
