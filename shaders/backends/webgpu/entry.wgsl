// The entry point of every kernel. Workgroups are laid out in rows, because one dimension holds only 65,535.

@compute @workgroup_size(LANES)
fn main(
  @builtin(workgroup_id) id: vec3u,
  @builtin(num_workgroups) size: vec3u,
  @builtin(local_invocation_index) lane: u32,
) {
  let group = id.y * size.x + id.x;
  if group < params.groups {
    invocationLane = lane;
    invoke(group, lane);
  }
}

var<private> invocationLane: u32;
