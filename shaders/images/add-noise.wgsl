// For paint.wgsl: the colours of `picture` with noise. If BINARY is 1, a pixel is made black or white, and is flipped
// with the probability `amount`. Otherwise each sample gets Gaussian noise, whose deviation is `amount`.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, top: u32, rows: u32, seedLow: u32, seedHigh: u32,
  // The weights that make a colour grey, and the grey below which a pixel is black.
  red: f32, green: f32, blue: f32, threshold: f32,
  amount: f32,
}

// normal.wgsl needs this name, for a function that is not called here.
const LOG_ZERO = -1e30;

fn colourAt(x: u32, y: u32, old: vec3f) -> vec3f {
  let pixel = y * params.width + x;
  // Seeding costs more than drawing, so the pixels of one invocation share a stream.
  if (pixel % PIXELS_PER_PAINT == 0u) {
    seedRandom(params.seedLow, params.seedHigh, vec4u(pixel, 0u, 0u, STREAM));
  }
  let colour = pictureAt(pixel);
  let grey = params.red * colour.x + params.green * colour.y + params.blue * colour.z;
  if (BINARY == 1u) {
    return vec3f(select(255.0, 0.0, (grey < params.threshold) != (randomUnit() < params.amount)));
  }
  if (PAINTED_COLOURS == 1u) {
    return vec3f(grey + params.amount * randomNormal());
  }
  let redNoise = randomNormal();
  let greenNoise = randomNormal();
  return colour + params.amount * vec3f(redNoise, greenNoise, randomNormal());
}
