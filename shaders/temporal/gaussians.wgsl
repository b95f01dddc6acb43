// The continuous variables of a particle, held as a Gaussian given its discrete states, so that each particle is a
// square-root Kalman filter (Rao-Blackwellisation). A variable is a line of a matrix: its mean, and then its loadings
// on independent standard normals. The first two lines are for intermediate results. `count` is the number of
// variables so far, and also that of the loadings in use.

// The linear function of the inputs of the node at hand. The operation that uses it sets it back to 0.
const PENDING = 0u;
const COSINES = 1u;

fn cell(line: u32, k: u32) -> f32 {
  return realOf(params.firstCell + line * params.lineWords + k);
}

fn setCell(line: u32, k: u32, value: f32) {
  setReal(params.firstCell + line * params.lineWords + k, value);
}

fn clearLine(line: u32, start: u32) {
  for (var k = start; k < params.lineWords; k++) {
    setCell(line, k, 0.0);
  }
}

// The sum of the squares of a line's loadings.
fn varianceOf(line: u32) -> f32 {
  var variance = 0.0;
  for (var k = 1u; k < params.lineWords; k++) {
    let loading = cell(line, k);
    variance += loading * loading;
  }
  return variance;
}

// Takes the first `words` of a line from the ancestor.
fn loadLine(line: u32, column: u32, words: u32) {
  for (var k = 0u; k < words; k++) {
    setCell(line, k, bitcast<f32>(before[(column + k) * params.stride + ancestor]));
  }
  clearLine(line, words);
}

fn addLine(rows: SampleWords, line: u32, count: u32) {
  let coefficient = numberAt(rows[0]);
  for (var k = 0u; k <= count; k++) {
    setCell(PENDING, k, cell(PENDING, k) + coefficient * cell(line, k));
  }
}

// Makes a Gaussian node the next variable. Its own noise is the last loading.
fn extendGaussian(rows: SampleWords, line: u32, count: u32) {
  setCell(line, 0u, cell(PENDING, 0u) + takeMean(0u, rows[0]));
  for (var k = 1u; k <= count; k++) {
    setCell(line, k, cell(PENDING, k));
  }
  setCell(line, count + 1u, numberAt(rows[0] + GAUSSIAN_DEVIATION));
  clearLine(line, count + 2u);
  clearLine(PENDING, 0u);
}

// Learns that the pending function, plus a noise, lies `residual` above its mean. Returns the deviation that this sum
// had. Rotations are used, since subtracting from a variance would lose the little that a sharp sensor leaves of it.
fn conditionPending(residual: f32, noiseVariance: f32, count: u32) -> f32 {
  var variance = noiseVariance;
  var deviation = sqrt(variance);
  for (var k = 1u; k <= count; k++) {
    let loading = cell(PENDING, k);
    variance += loading * loading;
    let wider = sqrt(variance);
    let inverse = 1.0 / wider;
    setCell(COSINES, k, deviation * inverse);
    setCell(PENDING, k, loading * inverse);
    deviation = wider;
  }
  let z = clamp(residual / deviation, -1e15, 1e15);
  for (var line = FIRST_LINE; line < FIRST_LINE + count; line++) {
    var gain = 0.0;
    for (var k = 1u; k <= count; k++) {
      let loading = cell(line, k);
      let cosine = cell(COSINES, k);
      let sine = cell(PENDING, k);
      setCell(line, k, cosine * loading - sine * gain);
      gain = cosine * gain + sine * loading;
    }
    setCell(line, 0u, cell(line, 0u) + gain * z);
  }
  clearLine(PENDING, 0u);
  return deviation;
}

// Weighs by the predicted density of a Gaussian node's present value, and conditions every variable on that value.
fn conditionGaussian(rows: SampleWords, variable: u32, count: u32) {
  let value = realOf(variable);
  let fromLines = cell(PENDING, 0u);
  let fromOthers = takeMean(0u, rows[0]);
  let residual = value - fromLines - fromOthers;
  let own = numberAt(rows[0] + GAUSSIAN_DEVIATION);
  // A node with a deviation of 0 is met only to within float32's rounding.
  let rounding = 3e-7 * (abs(value) + abs(fromLines) + abs(fromOthers));
  let deviation = conditionPending(residual, own * own + rounding * rounding, count);
  let z = min(abs(residual) / deviation, 1e15);
  logWeights[0] += numberAt(rows[0] + GAUSSIAN_LOG_PEAK) + log(own / deviation) - 0.5 * z * z;
}

// Gives a variable the value that lies z deviations from its mean, and conditions the others on it.
fn fixLine(line: u32, variable: u32, count: u32, z: f32) {
  let residual = z * sqrt(varianceOf(line));
  let value = cell(line, 0u) + residual;
  for (var k = 1u; k <= count; k++) {
    setCell(PENDING, k, cell(line, k));
  }
  _ = conditionPending(residual, 1e-30, count);
  setCell(line, 0u, value);
  clearLine(line, 1u);
  setReal(variable, value);
}

// In a search for the likeliest path, the paths that are recorded take the mean instead.
fn drawLine(line: u32, variable: u32, count: u32) {
  fixLine(line, variable, count, select(randomNormal(), 0.0, params.seeksMode == 1u && firstParticle == 0u));
}

// One draw in 16 is three times as wide, so that some particles reach a threshold far in the tail.
fn drawLineWidely(line: u32, variable: u32, count: u32) {
  let z = randomNormal() * select(1.0, 3.0, (randomBits() & 15u) == 0u);
  let logRatio = -log(0.9375 + exp(min(0.44444444 * z * z, 80.0)) * 0.020833333) - max(0.44444444 * z * z - 80.0, 0.0);
  logWeights[0] += select(0.0, logRatio, varianceOf(line) > 0.0);
  fixLine(line, variable, count, z);
}

// Writes a variable's mean and its variance to two columns of `values`.
fn storeMoments(line: u32, column: u32) {
  values[place(column)] = bitcast<u32>(cell(line, 0u));
  values[place(column + 1u)] = bitcast<u32>(varianceOf(line));
}
