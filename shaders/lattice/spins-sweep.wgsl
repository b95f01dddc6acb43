// Half a heat-bath sweep, 32 spins at a time. A site's class is its number of black neighbours and its observed
// pixel, and a table gives each class a 32-bit probability. Entries are stored as exclusive-or steps from one class to
// the next, so a look-up is an AND and an XOR a step, whether for one bit of 32 sites or for 32 bits of one site.
// Symmetry shortens the table of interior sites to STEPS steps; src/grid/spin-tables.ts writes the tables.

var<storage, read> observed: array<u32>;
var<storage, read> tables: array<u32>;

// A table, or the masks that say which of its steps each site takes. The second half counts under a black pixel.
struct Steps { start: u32, counts: vec4u, black: u32, blackCounts: vec4u }

const TABLE_WORDS = 10u;

fn tableAt(index: u32) -> Steps {
  let at = params.offset + index * TABLE_WORDS;
  let counts = vec4u(tables[at + 1u], tables[at + 2u], tables[at + 3u], tables[at + 4u]);
  let blackCounts = vec4u(tables[at + 6u], tables[at + 7u], tables[at + 8u], tables[at + 9u]);
  return Steps(tables[at], counts, tables[at + 5u], blackCounts);
}

fn lookUp(table: Steps, taken: Steps, steps: u32) -> u32 {
  let terms = table.counts & taken.counts;
  let more = table.blackCounts & taken.counts;
  let ifBlack = taken.black & (table.black ^ more.x ^ more.y ^ more.z ^ more.w);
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

// A site whose first heads comes in round k takes bit k of its probability, which has just that weight.
fn tossRound(draw: Draw, table: Steps, classes: Steps, steps: u32, place: u32) -> Draw {
  let heads = draw.undecided & randomBits();
  return Draw(draw.ones | (heads & bitPlane(table, classes, steps, place)), draw.undecided ^ heads);
}

// Once few sites are left, a whole random word for one of them settles the remaining bits at a stroke.
fn settleOne(draw: Draw, remainder: Steps, classes: Steps, steps: u32) -> Draw {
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

// Which of the sites get a one. `many` says to expect a word full of them, and not just one or two.
fn decide(table: Steps, classes: Steps, steps: u32, sites: u32, now: u32, many: bool) -> u32 {
  if (DESCEND == 1u) {
    // The top bit of an entry says that a one is better, and the next that it makes no difference.
    return sites & (bitPlane(table, classes, steps, 0u) | (now & bitPlane(table, classes, steps, 1u)));
  } else {
    var draw = Draw(0u, sites);
    let remainder = remainderOf(table, select(0u, 6u, many));
    if (many) {
      // Written out, so that the table's bits are the same in every row and leave the loop.
      draw = tossRound(draw, table, classes, steps, 0u);
      draw = tossRound(draw, table, classes, steps, 1u);
      draw = tossRound(draw, table, classes, steps, 2u);
      draw = tossRound(draw, table, classes, steps, 3u);
      draw = tossRound(draw, table, classes, steps, 4u);
      draw = tossRound(draw, table, classes, steps, 5u);
      draw = settleOne(draw, remainder, classes, steps);
      draw = settleOne(draw, remainder, classes, steps);
    }
    while (draw.undecided != 0u) {
      draw = settleOne(draw, remainder, classes, steps);
    }
    return draw.ones;
  }
}

fn interior(table: Steps, neighbours: vec4u, seen: u32, sites: u32, now: u32) -> u32 {
  // What is drawn is the difference from a reference: the neighbours' majority, the observed pixel, or white.
  let base = select(0u, seen, STEPS == 4u);
  let counts = atLeast(neighbours ^ vec4u(base));
  let reference = select(base, counts.z, STEPS == 2u);
  let classes = select(counts, vec4u(counts.z | ~counts.y, counts.w | ~counts.x, 0u, 0u), STEPS == 2u);
  return (reference & sites) ^ decide(table, Steps(0u, classes, seen, vec4u(0u)), STEPS, sites, now ^ reference, true);
}

// Sites that lack one to four neighbours have tables of their own, in the long form.
fn border(near: Around, seen: u32, now: u32) -> u32 {
  let classes = Steps(0u, atLeast(near.spins & ~near.missing), seen, vec4u(0u));
  var lacking = atLeast(near.missing) & vec4u(near.sites);
  var ones = 0u;
  for (var lacks = 1u; lacks <= 4u; lacks++) {
    let sites = lacking.x ^ lacking.y;
    if (sites != 0u) {
      ones |= decide(tableAt(lacks), classes, 9u, sites, now, false);
    }
    lacking = vec4u(lacking.y, lacking.z, lacking.w, 0u);
  }
  return ones;
}

fn invoke(group: u32, lane: u32) {
  let strip = stripOf(group, lane);
  if (DESCEND == 0u) {
    seedStrip(strip);
  }
  let toggle = endsToggle(strip.column);
  var ends = endsOf(strip.first - 1u, strip.column);
  let table = tableAt(0u);
  var changed = 0u;
  for (var row = strip.first; ; row++) {
    let at = address(row, strip.column);
    ends ^= toggle;
    let near = around(row, strip.column, ends);
    let seen = select(observed[select(at, 0u, PERIODIC == 1u)], 0u, PERIODIC == 1u);
    let now = select(0u, own[at], DESCEND == 1u);
    let edge = near.sites & (near.missing.x | near.missing.y | near.missing.z | near.missing.w);
    var next = interior(table, near.spins, seen, near.sites ^ edge, now);
    if (edge != 0u) {
      next |= border(near, seen, now);
    }
    changed |= next ^ now;
    own[at] = next;
    if (isLastRow(strip, row)) {
      break;
    }
  }
  if (DESCEND == 1u) {
    noteChange(changed != 0u, lane);
  }
}
