// Gibbs sweeps of a spin system. An invocation draws one site at a time, in the 32 chains of one word. Usually a
// workgroup has a block to itself and makes many sweeps, with a barrier after each colour class. Where the blocks are
// too few for that, a dispatch is one class of one sweep, and `parts` workgroups share the sites of a block.
//
// classes: the first site of each colour class, and then the number of sites
// coldness: by word, one over its temperature
// tallies: with TALLIES, laid out like `spins`: the sum of the probabilities of +1 over a word's chains and the sweeps
//   of this round, times the word's dither

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  sites: u32,
  words: u32,
  parts: u32,
  firstClass: u32,
  endClass: u32,
  // The numbers of the round's first sweep and of this dispatch's, and how many sweeps the dispatch makes.
  round: u32,
  sweep: u32,
  sweeps: u32,
  // Turns a local field into the binary log of the odds against +1, at a coldness of 1.
  scale: f32,
}

var<storage, read> classes: array<u32>;
var<storage, read> coldness: array<f32>;
var<storage, read_write> spins: array<u32>;
var<storage, read_write> tallies: array<f32>;

// Adds a coupling, or subtracts it, by the neighbour's spin in four chains, which have the top bits of `neighbour`.
fn addToFour(fields: vec4f, negated: u32, neighbour: u32) -> vec4f {
  let terms = ((vec4u(neighbour) << vec4u(0u, 1u, 2u, 3u)) & vec4u(0x80000000u)) ^ vec4u(negated);
  return fields + vec4f(bitcast<f32>(terms.x), bitcast<f32>(terms.y), bitcast<f32>(terms.z), bitcast<f32>(terms.w));
}

// The local fields of eight chains.
struct Eight { high: vec4f, low: vec4f }

fn addToEight(fields: Eight, negated: u32, neighbour: u32) -> Eight {
  return Eight(addToFour(fields.high, negated, neighbour), addToFour(fields.low, negated, neighbour << 4u));
}

// The spins that have been drawn, the latest in the lowest bit, and the sum of their probabilities times CERTAIN.
struct Drawn { bits: u32, mass: f32 }

const CERTAIN = 2147483648.0;

fn drawOne(bits: u32, logOdds: f32) -> Drawn {
  let mass = CERTAIN / (1.0 + exp2(min(logOdds, 120.0)));
  // The half keeps a probability of nearly 0 from being drawn, and `<=` lets one of 1 never fail.
  let isUp = f32(i32(randomBits() >> 1u)) + 0.5 <= mass;
  return Drawn(bits + bits + u32(isUp), mass);
}

// The masses are added in pairs, so that equal ones add up with little rounding.
fn drawFour(bits: u32, logOdds: vec4f) -> Drawn {
  let x = drawOne(bits, logOdds.x);
  let y = drawOne(x.bits, logOdds.y);
  let z = drawOne(y.bits, logOdds.z);
  let w = drawOne(z.bits, logOdds.w);
  return Drawn(w.bits, (x.mass + y.mass) + (z.mass + w.mass));
}

fn drawEight(before: Drawn, fields: Eight, scale: f32) -> Drawn {
  let high = drawFour(before.bits, fields.high * scale);
  let low = drawFour(high.bits, fields.low * scale);
  return Drawn(low.bits, before.mass + (high.mass + low.mass));
}

// A pass over the site's edges serves PASS_CHAINS chains: all 32 on a GPU, and on the CPU the 8 that fit its registers.
// `first` is the place in `spins` of the word's first site.
fn drawSite(first: u32, site: u32, scale: f32) -> Drawn {
  let own = vec4f(bitcast<f32>(fieldBitsOf(site)));
  let end = firstEdgeOf(site + 1u);
  var drawn = Drawn(0u, 0.0);
  for (var done = 0u; done < 32u; done += PASS_CHAINS) {
    var a = Eight(own, own);
    var b = a;
    var c = a;
    var d = a;
    for (var edge = firstEdgeOf(site); edge < end; edge += EDGE_WORDS) {
      let neighbour = spins[first + neighbourAt(edge) * WIDTH] << done;
      let negated = couplingBitsAt(edge) ^ 0x80000000u;
      a = addToEight(a, negated, neighbour);
      if (PASS_CHAINS == 32u) {
        b = addToEight(b, negated, neighbour << 8u);
        c = addToEight(c, negated, neighbour << 16u);
        d = addToEight(d, negated, neighbour << 24u);
      }
    }
    drawn = drawEight(drawn, a, scale);
    if (PASS_CHAINS == 32u) {
      drawn = drawEight(drawEight(drawEight(drawn, b, scale), c, scale), d, scale);
    }
  }
  return drawn;
}

fn invoke(group: u32, lane: u32) {
  let blockIndex = group / params.parts;
  let part = group % params.parts;
  let word = blockIndex * WIDTH + columnOf(lane);
  let first = blockIndex * params.sites * WIDTH + columnOf(lane);
  let scale = clamp(params.scale * coldness[word], -1e30, 0.0);
  let weight = dither(params.round * params.words + word) / CERTAIN;
  for (var sweep = params.sweep; sweep != params.sweep + params.sweeps; sweep++) {
    seedRandom(params.seedLow, params.seedHigh, vec4u(group * LANES + lane, sweep, params.firstClass, params.stream));
    let carried = f32(sweep != params.round);
    for (var colour = params.firstClass; colour < params.endClass; colour++) {
      let share = (classes[colour + 1u] - classes[colour] + params.parts - 1u) / params.parts;
      let start = classes[colour] + part * share;
      let end = min(start + share, classes[colour + 1u]);
      for (var site = start + rowOf(lane); site < end; site += ROWS) {
        let drawn = drawSite(first, site, scale);
        let at = first + site * WIDTH;
        spins[at] = drawn.bits;
        if (TALLIES == 1u) {
          tallies[at] = tallies[at] * carried + drawn.mass * weight;
        }
      }
      if (ROWS > 1u) {
        storageBarrier();
      }
    }
  }
}
