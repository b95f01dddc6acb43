// Puts every chain in the state from which its superchain starts. A workgroup sets up to VARIABLES_PER_GROUP variables
// of one workgroup of chains.
//
// starts: by superchain and variable

struct Params {
  variables: u32,
  superchains: u32,
  chainGroups: u32,
}

var<storage, read> starts: array<u32>;

fn invoke(group: u32, lane: u32) {
  let chainGroup = group % params.chainGroups;
  let first = group / params.chainGroups * VARIABLES_PER_GROUP;
  useChains(chainGroup);
  for (var variable = first; variable < min(params.variables, first + VARIABLES_PER_GROUP); variable++) {
    setStates(variable, sameWords(starts[chainGroup % params.superchains * params.variables + variable]));
  }
}
