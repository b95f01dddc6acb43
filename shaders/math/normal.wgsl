// The standard normal distribution: draws, the log of its distribution function, and draws within an interval.

var<private> spareNormal: f32;
var<private> hasSpareNormal: bool;

// Box and Muller's method, which makes two at a time.
fn randomNormal() -> f32 {
  hasSpareNormal = !hasSpareNormal;
  if !hasSpareNormal {
    return spareNormal;
  }
  let radius = sqrt(max(-2.0 * log(randomUnit()), 0.0));
  // A GPU's cosine is accurate only from −π to π.
  let angle = f32(i32(randomBits())) * 1.46291808e-9;
  spareNormal = select(radius, -radius, angle < 0.0) * cos(abs(angle) - 1.57079633);
  return radius * cos(angle);
}

// log Φ(z), with a small relative error in Φ however far out z is. The polynomial is Numerical Recipes' fit to erfc.
fn logNormalCdf(z: f32) -> f32 {
  let x = min(abs(z), 1e14) * 0.70710678;
  let t = 1.0 / (1.0 + 0.5 * x);
  let high = 0.27886807 + t * (-1.13520398 + t * (1.48851587 + t * (-0.82215223 + t * 0.17087277)));
  let fit = -1.26551223 + t * (1.00002368 + t * (0.37409196 + t * (0.09678418 + t * (-0.18628806 + t * high))));
  let tail = log(0.5 * t) - x * x + fit;
  return select(tail, log(1.0 - exp(max(tail, -100.0))), z > 0.0);
}

// log(1 − exp(x)) for x ≤ 0. Near 0 the subtraction would lose a small leak, so a series stands in.
fn logComplement(x: f32) -> f32 {
  let near = -x * (1.0 + x * (0.5 + x * (0.16666667 + x * 0.041666668)));
  let complement = select(1.0 - exp(max(x, -100.0)), near, x > -0.05);
  return select(LOG_ZERO, log(max(complement, 1e-37)), complement > 0.0);
}

// A standard normal within (low, high), and the log of that interval's probability.
fn truncatedNormal(low: f32, high: f32) -> vec2f {
  // Work on the side where Φ is small, and so precise.
  let flip = low + high > 0.0;
  let a = select(low, -high, flip);
  let b = select(high, -low, flip);
  let logTop = logNormalCdf(b);
  let gap = clamp(logNormalCdf(a) - logTop, -100.0, 0.0);
  let u = randomUnit();
  let wanted = logTop + log(u + (1.0 - u) * exp(gap));
  // Newton's method on log Φ, from below, in whichever tail is nearer.
  let upper = wanted > -0.69314718;
  let goal = select(wanted, max(logComplement(min(wanted, 0.0)), -20.0), upper);
  var z = -sqrt(-2.0 * goal);
  for (var i = 0u; i < 5u; i++) {
    let reached = logNormalCdf(z);
    let slope = select(exp(min(-0.5 * z * z - 0.91893853 - reached, 50.0)), -z - 1.0 / min(z, -1.0), z < -20.0);
    z -= (reached - goal) / slope;
  }
  z = clamp(select(z, -z, upper), a, b);
  // Over a narrow interval the difference of two Φ cancels, but the density is nearly flat.
  let middle = 0.5 * (a + b);
  let width = b - a;
  let narrow = width * (1.0 + abs(middle)) < 0.01 && width > 0.0;
  let flat = log(max(width, 1e-37)) - 0.5 * middle * middle - 0.91893853;
  z = select(z, a + u * width, narrow);
  return vec2f(select(z, -z, flip), select(logTop + logComplement(gap), flat, narrow));
}
