// For paint.wgsl: adds to a picture the change that the field made. The pictures `first`, `second` and `third` hold
// the channels' estimates, in `steps` to a level.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32, black: f32, gain: f32, steps: f32,
  // The share that is kept of what was lost in rounding to whole levels.
  kept: f32,
}

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let pixel = y * params.width + x;
  let estimates = vec3f(firstSample(pixel, 0u), secondSample(pixel, 0u), thirdSample(pixel, 0u)) / params.steps;
  let exact = channelLevels(old);
  return old + sampleChange(estimates - exact - params.kept * (observedLevels(old) - exact));
}
