// How a sample stands out from those around it, in levels. Each channel is judged by itself.

// The lowest two and the highest two of the eight neighbours.
struct Extremes { lowest: vec3f, low: vec3f, high: vec3f, highest: vec3f }

// Of the neighbours in a square: the mean of those at neither end of the range, and the share that equal the sample.
struct Surroundings { mean: vec3f, alike: vec3f }

fn levelsNear(x: u32, y: u32, i: u32, side: u32) -> vec3f {
  let offset = vec2i(vec2u(i % side, i / side)) - vec2i(i32(side / 2u));
  // A neighbour beyond the edge is taken from the opposite side of the pixel, so that it is not the pixel itself.
  let place = vec2i(vec2u(x, y)) + offset;
  let size = vec2i(vec2u(params.width, params.height));
  let inside = select(place, place - 2 * offset, min(place, size - vec2i(1) - place) < vec2i(0));
  return (pictureAt(mirroredPixel(inside.x, inside.y)) - params.black) * params.gain;
}

fn levelsAt(x: u32, y: u32) -> vec3f {
  return (pictureAt(y * params.width + x) - params.black) * params.gain;
}

fn flags(levels: vec3f, above: vec3f) -> vec3f {
  return select(vec3f(0.0), vec3f(1.0), levels > above);
}

// 1 for a level at either end of the range.
fn atAnEnd(levels: vec3f) -> vec3f {
  return 1.0 - flags(min(levels, 0.999999 * params.white - levels), vec3f(0.0));
}

fn extremesAround(x: u32, y: u32) -> Extremes {
  var found = Extremes(vec3f(HUGE), vec3f(HUGE), vec3f(-HUGE), vec3f(-HUGE));
  for (var i = 0u; i < 8u; i++) {
    let levels = levelsNear(x, y, i + i / 4u, 3u);
    found.low = min(found.low, max(found.lowest, levels));
    found.high = max(found.high, min(found.highest, levels));
    found.lowest = min(found.lowest, levels);
    found.highest = max(found.highest, levels);
  }
  return found;
}

fn surroundingsOf(x: u32, y: u32, side: u32) -> Surroundings {
  let own = levelsAt(x, y);
  // Where all neighbours are at an end, their plain mean counts.
  var sums = vec3f(0.0);
  var weights = vec3f(0.0);
  var alike = vec3f(0.0);
  let count = side * side - 1u;
  for (var i = 0u; i < count; i++) {
    let levels = levelsNear(x, y, i + 2u * i / count, side);
    let weight = 1.001 - atAnEnd(levels);
    sums += weight * levels;
    weights += weight;
    alike += select(vec3f(0.0), vec3f(1.0), levels == own);
  }
  return Surroundings(sums / weights, alike / f32(count));
}
