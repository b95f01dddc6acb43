// The sums over overlapping patches for the picture's rows from `top` on. `totals` has a plane for the weights, one
// for the weighted estimates of each of the AXES and, if there is to be a map, one for each axis's variance.

fn totalsIndex(plane: u32, x: u32, y: u32) -> u32 {
  return (plane * params.rows + y - params.top) * params.width + x;
}

fn totalsAt(firstPlane: u32, x: u32, y: u32) -> vec3f {
  var axes = vec3f(totals[totalsIndex(firstPlane, x, y)]);
  if (AXES == 3u) {
    axes = vec3f(axes.x, totals[totalsIndex(firstPlane + 1u, x, y)], totals[totalsIndex(firstPlane + 2u, x, y)]);
  }
  return axes;
}
