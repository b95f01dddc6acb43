// One channel at one scale of a pyramid, `columns` × `lines` values in rows of `pitch` words, with PAD rows before and
// after. A known level is stored as itself plus 1, and an unknown one as minus that.

fn planeIndex(x: u32, y: u32, pitch: u32) -> u32 {
  return (y + PAD) * pitch + x;
}

fn storedLevel(level: f32, known: bool) -> f32 {
  return select(-1.0 - level, 1.0 + level, known);
}

fn levelIn(word: f32) -> f32 {
  return abs(word) - 1.0;
}
