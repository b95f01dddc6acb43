// The variables of an invocation's SAMPLES samples, or chains. They lie in the buffer `chains` by workgroup, variable,
// word and lane. A state takes STATE_BITS bits, so one word holds the states of several samples. A continuous value
// takes a whole word. Samples are numbered by workgroup, then by their place `s` in the invocation, then by lane.

alias SampleWords = array<u32, SAMPLES>;
alias SampleFloats = array<f32, SAMPLES>;

const STATES_PER_WORD = 32u / STATE_BITS;
const STATE_WORDS = SAMPLES / STATES_PER_WORD;
const STATE_MASK = 0xffffffffu >> (32u - STATE_BITS);

var<storage, read_write> chains: array<u32>;
var<private> firstState: u32;

fn useChains(group: u32) {
  firstState = group * params.variables * STATE_WORDS * LANES;
}

fn sampleNumber(group: u32, s: u32) -> u32 {
  return (group * SAMPLES + s) * LANES + invocationLane;
}

fn statesOf(variable: u32) -> SampleWords {
  var states = SampleWords();
  for (var w = 0u; w < STATE_WORDS; w++) {
    let word = chains[firstState + (variable * STATE_WORDS + w) * LANES + invocationLane];
    for (var i = 0u; i < STATES_PER_WORD; i++) {
      states[w * STATES_PER_WORD + i] = (word >> (i * STATE_BITS)) & STATE_MASK;
    }
  }
  return states;
}

fn setStates(variable: u32, states: SampleWords) {
  for (var w = 0u; w < STATE_WORDS; w++) {
    var word = states[w * STATES_PER_WORD];
    for (var i = 1u; i < STATES_PER_WORD; i++) {
      word |= states[w * STATES_PER_WORD + i] << (i * STATE_BITS);
    }
    chains[firstState + (variable * STATE_WORDS + w) * LANES + invocationLane] = word;
  }
}

// Where `chains` has a variable of the sample of any number. A kernel that reads only in this way may have fewer
// lanes than the STATE_LANES of the layout.
fn wordOfSample(sample: u32, variable: u32) -> u32 {
  let group = sample / (SAMPLES * STATE_LANES);
  let s = sample / STATE_LANES % SAMPLES;
  return ((group * params.variables + variable) * STATE_WORDS + s / STATES_PER_WORD) * STATE_LANES + sample % STATE_LANES;
}

fn stateInWord(word: u32, sample: u32) -> u32 {
  return (word >> (sample / STATE_LANES % STATES_PER_WORD * STATE_BITS)) & STATE_MASK;
}

fn stateOfSample(sample: u32, variable: u32) -> u32 {
  return stateInWord(chains[wordOfSample(sample, variable)], sample);
}

fn sameWords(value: u32) -> SampleWords {
  var words = SampleWords();
  for (var s = 0u; s < SAMPLES; s++) {
    words[s] = value;
  }
  return words;
}
