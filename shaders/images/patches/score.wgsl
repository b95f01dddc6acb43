// The posterior over the components for the patch in `vector`.

var<storage, read> mixture: array<f32>;
var<private> posterior: array<f32, COMPONENTS>;

fn mixtureQuad(at: u32) -> vec4f {
  return vec4f(mixture[at], mixture[at + 1u], mixture[at + 2u], mixture[at + 3u]);
}

fn rankOf(component: u32) -> u32 {
  return u32(mixture[component * COMPONENT_WORDS + HEAD_RANK]);
}

// The patch along four directions of a component. Nearly all the time goes here. The loop is not unrolled, since V8
// then runs out of registers.
fn project(component: u32, direction: u32) -> vec4f {
  let start = basisRow(component, 0u) + direction;
  var sums = vec4f(0.0);
  var i = 0u;
  loop {
    sums += vector[i] * mixtureQuad(start + i * RANK);
    i++;
    if (i == DIMENSIONS) {
      break;
    }
  }
  return sums;
}

// Fills `posterior`, which is raised to the power `sharpness`. Returns the patch's log density, up to a constant.
fn scorePatch(sharpness: f32) -> f32 {
  var squares = 0.0;
  for (var i = 0u; i < DIMENSIONS; i++) {
    squares += vector[i] * vector[i];
  }
  var best = -HUGE;
  for (var component = 0u; component < COMPONENTS; component++) {
    let record = component * COMPONENT_WORDS;
    var score = mixture[record + HEAD_CONSTANT] - mixture[record + HEAD_WEIGHT] * squares;
    for (var direction = 0u; direction < rankOf(component); direction += 4u) {
      let along = project(component, direction);
      score += sumOf4(along * along * mixtureQuad(record + WEIGHTS + direction));
    }
    posterior[component] = score;
    best = max(best, score);
  }
  var total = 0.0;
  for (var component = 0u; component < COMPONENTS; component++) {
    posterior[component] = exp(max(sharpness * (posterior[component] - best), -30.0));
    total += posterior[component];
  }
  for (var component = 0u; component < COMPONENTS; component++) {
    posterior[component] /= total;
  }
  return best + log(total);
}
