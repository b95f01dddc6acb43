// One step of descent with momentum on the unknown values of a plane, an invocation a value. Where the picture is
// smooth they tend to a thin-plate spline, which continues its shading. Where it is rough they also diffuse, mostly
// along its edges, which continues those. The step goes from `values`, and replaces `previous`.

struct Params {
  width: u32, height: u32, items: u32, firstGroup: u32, columns: u32, lines: u32, pitch: u32, white: f32, momentum: f32,
  // The deviation of the slopes, in levels a value, at which the picture counts as half rough.
  roughSlope: f32,
}

var<storage, read> values: array<f32>;
var<storage, read_write> previous: array<f32>;

// The weights of diffusion along edges and in all directions, beside a weight of 1 for the spline.
const ALONG_EDGES = 16.0;
const TENSION = 0.4;

// The structure tensor (the mean squares of the slopes across and down, and their mean product), and the slopes'
// variance.
struct Structure { tensor: vec3f, variance: f32 }

// 1 for each of the neighbours up, down, left and right that is on the plane.
fn onPlane(x: u32, y: u32) -> vec4f {
  return vec4f(f32(y > 0u), f32(y + 1u < params.lines), f32(x > 0u), f32(x + 1u < params.columns));
}

fn laplacian(x: u32, y: u32) -> f32 {
  let at = planeIndex(x, y, params.pitch);
  let around = vec4f(values[at - params.pitch], values[at + params.pitch], values[at - 1u], values[at + 1u]);
  return sumOf4(onPlane(x, y) * (abs(around) - abs(values[at])));
}

// Over the values up to REACH away.
fn structureAround(at: u32) -> Structure {
  var products = vec3f(0.0);
  var sums = vec2f(0.0);
  for (var row = 0u; row < 2u * REACH; row++) {
    let start = at + (row - REACH) * params.pitch - REACH;
    var left = abs(vec2f(values[start], values[start + params.pitch]));
    for (var column = 1u; column <= 2u * REACH; column++) {
      let right = abs(vec2f(values[start + column], values[start + params.pitch + column]));
      let slopes = 0.5 * vec2f((right.x - left.x) + (right.y - left.y), (left.y - left.x) + (right.y - right.x));
      products += slopes.xyx * slopes.xyy;
      sums += slopes;
      left = right;
    }
  }
  let tensor = products / f32(4u * REACH * REACH);
  let mean = sums / f32(4u * REACH * REACH);
  return Structure(tensor, tensor.x + tensor.y - mean.x * mean.x - mean.y * mean.y);
}

fn rowOfThree(at: u32) -> vec3f {
  return abs(vec3f(values[at - 1u], values[at], values[at + 1u]));
}

fn diffusion(at: u32, ownLaplacian: f32) -> f32 {
  let structure = structureAround(at);
  let above = rowOfThree(at - params.pitch);
  let beside = rowOfThree(at);
  let below = rowOfThree(at + params.pitch);
  let twist = 0.5 * (above.z - above.x + below.x - below.z);
  let bends = vec3f(above.y - 2.0 * beside.y + below.y, beside.x - 2.0 * beside.y + beside.z, twist);
  let alongEdges = sumOf3(structure.tensor * bends) / (structure.tensor.x + structure.tensor.y + 1e-20);
  let roughness = min(structure.variance / (params.roughSlope * params.roughSlope), 1e6);
  return (ALONG_EDGES * alongEdges + TENSION * ownLaplacian) * (1.0 - 1.0 / (1.0 + roughness * roughness));
}

fn work(first: u32, lane: u32) {
  let x = first % params.pitch + lane;
  let y = first / params.pitch;
  let at = planeIndex(x, y, params.pitch);
  if (values[at] < 0.0 && x < params.columns) {
    let own = laplacian(x, y);
    let around = vec4f(laplacian(x, y - 1u), laplacian(x, y + 1u), laplacian(x - 1u, y), laplacian(x + 1u, y));
    var force = sumOf4(onPlane(x, y) * (own - around));
    if (min(x, y) >= REACH && x + REACH < params.columns && y + REACH < params.lines) {
      force += diffusion(at, own);
    }
    // Momentum allows a step of up to 2 (1 + momentum) over the greatest stiffness.
    let step = 1.8 * (1.0 + params.momentum) / (64.0 + 8.0 * TENSION + 4.0 * ALONG_EDGES);
    let level = levelIn(values[at]);
    let next = level + params.momentum * (level - levelIn(previous[at])) + step * force;
    previous[at] = storedLevel(clamp(next, 0.0, params.white), false);
  }
}
