// For sum.wgsl: the terms of one channel's energy at the whole levels nearest to `estimate`. They are the squared
// residual, the costs of the pairs to the left and above that are not truncated, and the number of those that are.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32,
  black: f32, gain: f32, steps: f32, channel: u32, power: u32, truncate: f32,
}

fn wholeLevel(pixel: u32) -> f32 {
  return round(estimateSample(pixel, 0u) / params.steps);
}

fn termsAt(x: u32, y: u32) -> vec4f {
  let pixel = y * params.width + x;
  let level = wholeLevel(pixel);
  let residual = level - channelOf(observedLevels(pictureAt(pixel)), params.channel);
  // At an edge the pixel is paired with itself, which costs nothing.
  let gaps = abs(vec2f(wholeLevel(pixel - min(x, 1u)), wholeLevel(pixel - min(y, 1u) * params.width)) - level);
  let costs = select(gaps, gaps * gaps, params.power == 2u);
  let truncated = select(vec2f(0.0), vec2f(1.0), costs > vec2f(params.truncate));
  let whole = costs - costs * truncated;
  return vec4f((1.0 - holesOf(pixel).x) * residual * residual, whole.x + whole.y, truncated.x + truncated.y, 0.0);
}
