// Grids with a word for each site.

// The neighbours (up, down, left, right) of a site, with a weight of 1 for those on the picture and 0 for the rest.
struct Near { words: vec4u, weights: vec4f, onPicture: bool }

fn near(row: u32, column: u32) -> Near {
  let indent = indentOf(row);
  let at = address(row, column);
  let x = i32(2u * column + indent);
  let left = select(0.0, 1.0, x > 0);
  let right = select(0.0, 1.0, x + 1 < i32(params.width));
  let vertical = wordsAboveAndBelow(row, column);
  let words = vec4u(vertical.x, vertical.y, other[at + indent - 1u], other[at + indent]);
  let weights = vec4f(select(1.0, 0.0, atTop(row)), select(1.0, 0.0, atBottom(row)), left, right);
  return Near(words, weights, x < i32(params.width));
}

fn total(terms: vec4f) -> f32 {
  return (terms.x + terms.y) + (terms.z + terms.w);
}
