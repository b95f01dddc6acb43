// Reads a stored image. The host adds a copy of this file for each image of a kernel, with that image's name in place
// of the buffer's. The constants that give its format come from src/images/device/.

var<storage, read> picture: array<u32>;

fn pictureSample(pixel: u32, channel: u32) -> f32 {
  let index = pixel * PICTURE_CHANNELS + min(channel, PICTURE_COLOURS - 1u);
  let word = alignSample(picture[index / (4u / PICTURE_BYTES)], index, PICTURE_BYTES);
  return decodeSample(word, PICTURE_BYTES, PICTURE_SIGNED);
}

// Red, green and blue, which are equal for grey.
fn pictureAt(pixel: u32) -> vec3f {
  var colour = vec3f(pictureSample(pixel, 0u));
  if (PICTURE_COLOURS == 3u) {
    colour = vec3f(colour.x, pictureSample(pixel, 1u), pictureSample(pixel, 2u));
  }
  return colour;
}

fn pictureIsFinite(pixel: u32) -> bool {
  var finite = true;
  if (PICTURE_BYTES == 4u) {
    for (var channel = 0u; channel < PICTURE_COLOURS; channel++) {
      finite = finite && isFiniteWord(picture[pixel * PICTURE_CHANNELS + channel]);
    }
  }
  return finite;
}
