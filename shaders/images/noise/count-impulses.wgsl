// For sum.wgsl, in every `rowStep`-th row: the log of the spread among a sample's neighbours; the samples that are far
// from their neighbours and at an end of the range; those that are as far and not at an end; and those of the former
// that lie in a line. Each is a mean over the channels.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, black: f32, gain: f32, white: f32, rowStep: u32, minSpread: f32,
}

// 1 where two opposite neighbours both equal the sample.
fn inLine(x: u32, y: u32) -> vec3f {
  let own = levelsAt(x, y);
  var least = vec3f(HUGE);
  for (var i = 0u; i < 4u; i++) {
    least = min(least, abs(levelsNear(x, y, i, 3u) - own) + abs(levelsNear(x, y, 8u - i, 3u) - own));
  }
  return 1.0 - flags(least, vec3f(0.0));
}

fn termsAt(x: u32, y: u32) -> vec4f {
  var terms = vec4f(0.0);
  if (y % params.rowStep == 0u) {
    let own = levelsAt(x, y);
    let extremes = extremesAround(x, y);
    let around = surroundingsOf(x, y, 3u);
    let far = flags(abs(own - around.mean), vec3f(0.45 * params.white));
    let farEnd = far * atAnEnd(own);
    let spread = sumOf3(extremes.high - extremes.low) / 3.0 + params.minSpread;
    terms = vec4f(3.0 * log(spread), sumOf3(farEnd), sumOf3(far - farEnd), sumOf3(farEnd * inLine(x, y))) / 3.0;
  }
  return terms;
}
