// For paint.wgsl: 1 for each sample that is an impulse. `spread` is the typical one among a sample's neighbours.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32, black: f32, gain: f32, white: f32,
  spread: f32, rule: u32,
}

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let own = levelsAt(x, y);
  var marks = vec3f(0.0);
  if (params.rule == RULE_SALT_AND_PEPPER) {
    // Any sample at an end of the range, unless it belongs to a whole area that is.
    if (sumOf3(atAnEnd(own)) > 0.0) {
      marks = atAnEnd(own) * flags(vec3f(0.45), surroundingsOf(x, y, 5u).alike);
    }
  } else {
    let around = extremesAround(x, y);
    if (params.rule != RULE_FREQUENT) {
      // A lens spreads even a star over its neighbours, so that they differ among themselves by more than this allows.
      // Once the picture is known to have impulses, a sample at an end of the range needs less proof.
      let factor = 6.0 - 5.0 * atAnEnd(own) * f32(params.rule == RULE_STUCK);
      let beyond = max(own - around.highest, around.lowest - own);
      marks = flags(beyond, factor * (around.highest - around.lowest) + (1.0 + 0.5 * factor) * params.spread);
    } else {
      marks = flags(max(own - around.high, around.low - own), 0.7 * (around.high - around.low) + 1.5 * params.spread);
    }
  }
  return marks;
}
