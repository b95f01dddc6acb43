// The tones of a square cell, an invocation a cell: their mean, and the means of those above it and of those below.

var<storage, read_write> cells: array<f32>;

// The sums and the numbers of the tones that are at least `middle`, and of the others.
fn splitCell(corner: vec2u, middle: f32) -> vec4f {
  var sums = vec4f(0.0);
  for (var row = 0u; row < min(params.side, params.height); row++) {
    for (var column = 0u; column < min(params.side, params.width); column++) {
      let tone = toneAt(corner.x + column, corner.y + row);
      sums += select(vec4f(0.0, 0.0, tone, 1.0), vec4f(tone, 1.0, 0.0, 0.0), tone >= middle);
    }
  }
  return sums;
}

fn work(first: u32, lane: u32) {
  let cell = first + lane;
  // The last cells of a row or a column are moved inwards, so that they are whole.
  let room = max(vec2u(params.width, params.height), vec2u(params.side)) - vec2u(params.side);
  let corner = min(vec2u(cell % params.across, cell / params.across) * params.side, room);
  let whole = splitCell(corner, -HUGE);
  let mean = whole.x / whole.y;
  let parts = splitCell(corner, mean);
  cells[cell] = mean;
  cells[params.items + cell] = select(mean, parts.x / max(parts.y, 1.0), parts.y > 0.0);
  cells[2u * params.items + cell] = select(mean, parts.z / max(parts.w, 1.0), parts.w > 0.0);
}
