// The bias of noise that is clipped at black or white.

// The mean of a standard normal variable that is clipped at 0.
const CLIPPED_MEAN = 0.39894228;

// Noise that is clipped at an end of the range moves the mean away from it. This is that shift, from the mean's
// distance to the end: the inverse of the clipped normal's mean, within 0.005 deviations.
fn clippingBias(distances: vec3f, deviation: f32) -> vec3f {
  let exponents = -2.33 * max(distances / deviation - CLIPPED_MEAN, vec3f(0.0));
  return deviation * CLIPPED_MEAN * vec3f(exp(exponents.x), exp(exponents.y), exp(exponents.z));
}
