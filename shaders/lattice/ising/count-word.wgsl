// What one word adds to the counts of a grid. Every pair has one site of each colour, so the words of one colour count
// the whole grid.

// The unlike pairs among those in `pairs`, and the black sites of this word and of the other colour's word at the same
// index. The neighbours are up, down, at the same index and beside it.
fn countWord(spins: u32, neighbours: vec4u, pairs: vec4u) -> vec2u {
  let unlike = countOneBits((neighbours ^ vec4u(spins)) & pairs);
  return vec2u(unlike.x + unlike.y + unlike.z + unlike.w, countOneBits(spins) + countOneBits(neighbours.z));
}
