// The heat-bath update of 32 spins at a time, or with DESCEND that of iterated conditional modes. A site's class is its
// number of black neighbours and its observed pixel, and a table gives each class a 32-bit probability. Entries are
// stored as exclusive-or steps from one class to the next, so a look-up is an AND and an XOR a step, whether for one
// bit of 32 sites or for 32 bits of one site. Symmetry shortens the table of interior sites to STEPS steps.
// src/lattice/ising/spin-tables.ts writes the tables. How many random words are used does not depend on the spins.

var<storage, read> tables: array<u32>;

// A sorting network on bits: where at least one, two, three and four of the four words are set.
fn atLeast(words: vec4u) -> vec4u {
  let either = vec2u(words.x | words.y, words.z | words.w);
  let both = vec2u(words.x & words.y, words.z & words.w);
  let split = either.x & either.y;
  let paired = both.x | both.y;
  return vec4u(either.x | either.y, split | paired, split & paired, both.x & both.y);
}

// A table, or the masks that say which of its steps each site takes. `black` and `blackCounts` apply only where
// the observed pixel is black.
struct Steps { start: u32, counts: vec4u, black: u32, blackCounts: vec4u }

fn tableAt(index: u32) -> Steps {
  let at = params.offset + index * TABLE_WORDS;
  let counts = vec4u(tables[at + 1u], tables[at + 2u], tables[at + 3u], tables[at + 4u]);
  let black = at + TABLE_BLACK;
  let blackCounts = vec4u(tables[black + 1u], tables[black + 2u], tables[black + 3u], tables[black + 4u]);
  return Steps(tables[at], counts, tables[black], blackCounts);
}

fn lookUp(table: Steps, taken: Steps, steps: u32) -> u32 {
  let terms = table.counts & taken.counts;
  let blackTerms = table.blackCounts & taken.counts;
  let ifBlack = taken.black & (table.black ^ blackTerms.x ^ blackTerms.y ^ blackTerms.z ^ blackTerms.w);
  return table.start ^ terms.x ^ terms.y ^ select(0u, terms.z ^ terms.w, steps > 2u) ^ select(0u, ifBlack, steps > 4u);
}

fn spreadSign(word: u32) -> u32 {
  return bitcast<u32>(bitcast<i32>(word) >> 31u);
}

fn spreadSigns(words: vec4u) -> vec4u {
  return vec4u(spreadSign(words.x), spreadSign(words.y), spreadSign(words.z), spreadSign(words.w));
}

// For each site, the bit of its entry that lies `place` below the top one.
fn bitPlane(table: Steps, classes: Steps, steps: u32, place: u32) -> u32 {
  let counts = spreadSigns(table.counts << vec4u(place));
  let blackCounts = spreadSigns(table.blackCounts << vec4u(place));
  let bits = Steps(spreadSign(table.start << place), counts, spreadSign(table.black << place), blackCounts);
  return lookUp(bits, classes, steps);
}

struct Draw { ones: u32, undecided: u32 }

// Each undecided site tosses a coin. Its first heads comes in round k with probability 2^-k, and it then takes bit k of
// its probability, whose value is also 2^-k.
fn tossRound(draw: Draw, table: Steps, classes: Steps, steps: u32, place: u32) -> Draw {
  let heads = draw.undecided & randomBits();
  return Draw(draw.ones | (heads & bitPlane(table, classes, steps, place)), draw.undecided ^ heads);
}

// With few sites left it is cheaper to decide one by comparing a whole random word with the rest of its probability.
fn decideOne(draw: Draw, remainder: Steps, classes: Steps, steps: u32) -> Draw {
  let site = draw.undecided & (0u - draw.undecided);
  let counts = spreadSigns((vec4u(site) & ~classes.counts) - vec4u(1u));
  let taken = Steps(0u, counts, spreadSign((site & ~classes.black) - 1u), vec4u(0u));
  let rest = lookUp(remainder, taken, steps);
  return Draw(draw.ones | (site & spreadSign((randomBits() >> 1u) - rest)), draw.undecided ^ site);
}

// The bits of the entries that so many rounds have not used, as 31-bit fractions.
fn remainderOf(table: Steps, rounds: u32) -> Steps {
  let firsts = (vec2u(table.start, table.black) << vec2u(rounds)) >> vec2u(1u);
  let counts = (table.counts << vec4u(rounds)) >> vec4u(1u);
  return Steps(firsts.x, counts, firsts.y, (table.blackCounts << vec4u(rounds)) >> vec4u(1u));
}

// Which of `sites` get a one. `many` says that the word is likely to be full of sites, so that coin tosses pay.
fn decide(table: Steps, classes: Steps, steps: u32, sites: u32, current: u32, many: bool) -> u32 {
  if (DESCEND == 1u) {
    let better = bitPlane(table, classes, steps, BETTER_PLACE);
    let tie = bitPlane(table, classes, steps, TIE_PLACE);
    return sites & (better | (current & tie));
  } else {
    var draw = Draw(0u, sites);
    let remainder = remainderOf(table, select(0u, 6u, many));
    if (many) {
      // Unrolled, so that the compiler can move the table's bits out of the loop over rows.
      draw = tossRound(draw, table, classes, steps, 0u);
      draw = tossRound(draw, table, classes, steps, 1u);
      draw = tossRound(draw, table, classes, steps, 2u);
      draw = tossRound(draw, table, classes, steps, 3u);
      draw = tossRound(draw, table, classes, steps, 4u);
      draw = tossRound(draw, table, classes, steps, 5u);
      draw = decideOne(draw, remainder, classes, steps);
      draw = decideOne(draw, remainder, classes, steps);
    }
    while (draw.undecided != 0u) {
      draw = decideOne(draw, remainder, classes, steps);
    }
    return draw.ones;
  }
}

fn updateInterior(table: Steps, neighbours: vec4u, pixels: u32, sites: u32, current: u32) -> u32 {
  // What is drawn is the difference from a reference: the neighbours' majority, the observed pixel, or white.
  let base = select(0u, pixels, STEPS == 4u);
  let counts = atLeast(neighbours ^ vec4u(base));
  let reference = select(base, counts.z, STEPS == 2u);
  let classes = select(counts, vec4u(counts.z | ~counts.y, counts.w | ~counts.x, 0u, 0u), STEPS == 2u);
  let differing = decide(table, Steps(0u, classes, pixels, vec4u(0u)), STEPS, sites, current ^ reference, true);
  return (reference & sites) ^ differing;
}
