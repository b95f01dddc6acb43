// Which samples of a pixel are unknown, as 1 or 0. The picture `holes` holds that, unless HAS_HOLES is 0.

fn holesOf(pixel: u32) -> vec3f {
  var unknown = vec3f(0.0);
  if (HAS_HOLES == 1u) {
    unknown = holesAt(pixel);
  }
  return unknown;
}
