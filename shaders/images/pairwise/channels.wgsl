// The channels of the pairwise energy. If OPPONENT is 1 they are brightness, red against blue, and magenta against
// green. Those axes are orthogonal, and nearly all detail is in the first, so the others can be smoothed much harder.

fn channelLevels(samples: vec3f) -> vec3f {
  let rgb = (samples - params.black) * params.gain;
  let differences = vec2f(0.5 * (rgb.x - rgb.z) + 127.75, 0.25 * (rgb.x - 2.0 * rgb.y + rgb.z) + 127.875);
  return select(rgb, vec3f(sumOf3(rgb) / 3.0, differences), OPPONENT == 1u);
}

// The field has 256 whole levels.
fn observedLevels(samples: vec3f) -> vec3f {
  return clamp(floor(channelLevels(samples) + 0.5), vec3f(0.0), vec3f(255.0));
}

// The change of the samples for a change of the channels.
fn sampleChange(change: vec3f) -> vec3f {
  let magenta = change.z * (2.0 / 3.0);
  let rgb = vec3f(change.x) + vec3f(change.y + magenta, -2.0 * magenta, magenta - change.y);
  return select(change, rgb, OPPONENT == 1u) / params.gain;
}
