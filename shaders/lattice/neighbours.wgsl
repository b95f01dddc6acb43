// The four neighbours of a site, on grids with a word for each site.

// Up, down, left and right, with a weight of 1 for those on the picture and 0 for the rest. `onPicture` is false where
// the site itself is padding.
struct Neighbours { words: vec4u, weights: vec4f, onPicture: bool }

fn neighboursOf(row: u32, column: u32) -> Neighbours {
  let indent = indentOf(row);
  let at = address(row, column);
  let x = i32(2u * column + indent);
  let left = select(0.0, 1.0, x > 0);
  let right = select(0.0, 1.0, x + 1 < i32(params.width));
  let vertical = wordsAboveAndBelow(row, column);
  let words = vec4u(vertical.x, vertical.y, other[at + indent - 1u], other[at + indent]);
  let weights = vec4f(select(1.0, 0.0, atTop(row)), select(1.0, 0.0, atBottom(row)), left, right);
  return Neighbours(words, weights, x < i32(params.width));
}

fn total(terms: vec4f) -> f32 {
  return (terms.x + terms.y) + (terms.z + terms.w);
}
