// The transcendental built-ins that WebAssembly lacks, each within a few units in the last place.

// Below 2^-126 the result is 0, which keeps slow subnormal numbers out of what follows.
fn exp2(x: f32) -> f32 {
  let bounded = clamp(x, -127.0, 127.4);
  // Adding 1.5 · 2^23 rounds to a whole number and leaves it in the low bits.
  let shifted = bounded + 12582912.0;
  let f = bounded - (shifted - 12582912.0);
  let high = 0.05550357 + f * (0.009618237 + f * (0.001339085 + f * 0.0001540353));
  let fraction = 1.0 + f * (0.6931472 + f * (0.2402265 + f * high));
  return fraction * bitcast<f32>((bitcast<u32>(shifted) + 127u) << 23u);
}

fn exp(x: f32) -> f32 {
  return exp2(x * 1.44269504);
}

fn log(x: f32) -> f32 {
  // x = m · 2^e with m from √½ to √2, and log m = 2 atanh((m − 1) / (m + 1)).
  let e = (bitcast<i32>(x) - 0x3f3504f3) >> 23u;
  let m = bitcast<f32>(bitcast<i32>(x) - (e << 23u));
  let s = (m - 1.0) / (m + 1.0);
  let z = s * s;
  return f32(e) * 0.69314718 + s * (2.0 + z * (0.66666667 + z * (0.4 + z * (0.2857143 + z * 0.2222222))));
}

fn log2(x: f32) -> f32 {
  return log(x) * 1.44269504;
}

fn cos(x: f32) -> f32 {
  let turns = x * 0.15915494;
  // cos x = sin y, with y from −π/2 to π/2.
  let y = 6.2831853 * (0.25 - abs(turns - round(turns)));
  let z = y * y;
  return y * (1.0 + z * (-0.16666667 + z * (0.008333333 + z * (-0.0001984127 + z * (2.7557e-6 - z * 2.47e-8)))));
}
