// Gibbs sampling. An invocation carries SAMPLES chains. The chains that start from one state are a superchain, and
// the workgroups of chains belong to the superchains in turn. Usually a sweep is one part, and a dispatch makes many
// sweeps. A large model has few chains, so its sweep is cut into parts. A dispatch then runs one colour class, with a
// workgroup for each of its parts and each workgroup of chains.
//
// sums: for each workgroup of chains, `slots` sums over its chains and the sweeps of this round, times its dither

struct Params {
  seedLow: u32,
  seedHigh: u32,
  stream: u32,
  variables: u32,
  slots: u32,
  superchains: u32,
  chainGroups: u32,
  // A dispatch may be only some of the workgroups of its class, from this one on.
  firstGroup: u32,
  firstPart: u32,
  // The numbers of the round's first sweep and of this dispatch's, and how many sweeps the dispatch makes.
  round: u32,
  sweep: u32,
  sweeps: u32,
  // In the last sweep of a run of a given length, only this many chains count.
  counted: u32,
}

fn invoke(group: u32, lane: u32) {
  let chainGroup = (params.firstGroup + group) % params.chainGroups;
  let part = params.firstPart + (params.firstGroup + group) / params.chainGroups;
  seedRandom(params.seedLow, params.seedHigh, vec4u(chainGroup * LANES + lane, params.sweep, part, params.stream));
  useChains(chainGroup);
  firstOfSums = chainGroup * params.slots;
  let scale = dither(params.round * params.chainGroups + chainGroup);
  for (var s = 0u; s < SAMPLES; s++) {
    let chain = sampleNumber(chainGroup / params.superchains, s) * params.superchains + chainGroup % params.superchains;
    weights[s] = select(0.0, scale, chain < params.counted);
  }
  for (var sweep = params.sweep; sweep < params.sweep + params.sweeps; sweep++) {
    carriedShare = f32(sweep != params.round);
    sweepSteps(part);
  }
}
