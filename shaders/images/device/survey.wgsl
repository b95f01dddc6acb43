// For walk.wgsl: the range of a picture's samples, and whether it has colour or more than two colours. Colours are
// told apart by a key, which is exact for grey and for 8 bits. `partials` gets a SURVEY record.

struct Params { width: u32, height: u32, items: u32, firstGroup: u32 }

var<private> lowest: f32 = HUGE;
var<private> highest: f32 = -HUGE;
var<private> firstKey: f32 = HUGE;
var<private> lastKey: f32 = -HUGE;
var<private> firstPixel: u32;
var<private> lastPixel: u32;
var<private> tinted: bool;
var<private> between: bool;
var<private> notFinite: f32;

fn visit(x: u32, y: u32, item: u32) {
  let pixel = y * params.width + x;
  if (pictureIsFinite(pixel)) {
    let colour = pictureAt(pixel);
    var key = colour.x;
    if (PICTURE_COLOURS == 3u) {
      key = sumOf3(colour * vec3f(256.0, 65536.0, 1.0));
      tinted = tinted || colour.x != colour.y || colour.x != colour.z;
    }
    lowest = min(lowest, min(colour.x, min(colour.y, colour.z)));
    highest = max(highest, max(colour.x, max(colour.y, colour.z)));
    between = between || (firstKey < lastKey && key != firstKey && key != lastKey);
    firstPixel = select(firstPixel, pixel, key < firstKey);
    lastPixel = select(lastPixel, pixel, key > lastKey);
    firstKey = min(firstKey, key);
    lastKey = max(lastKey, key);
  } else {
    notFinite += 1.0;
  }
}

// A pixel's number has too many digits for a float, so it is stored as bits. PIXEL_MARK keeps them a normal float.
fn finish(item: u32) {
  setPartial(SURVEY_LOWEST, item, lowest);
  setPartial(SURVEY_HIGHEST, item, highest);
  setPartial(SURVEY_TINTED, item, f32(tinted));
  setPartial(SURVEY_NOT_FINITE, item, notFinite);
  setPartial(SURVEY_BETWEEN, item, f32(between));
  setPartial(SURVEY_FIRST, item, firstKey);
  setPartial(SURVEY_LAST, item, lastKey);
  setPartial(SURVEY_FIRST_PIXEL, item, bitcast<f32>(firstPixel + PIXEL_MARK));
  setPartial(SURVEY_LAST_PIXEL, item, bitcast<f32>(lastPixel + PIXEL_MARK));
}
