// The graph of a spin system. `graphWords` in src/pairwise/graph.ts writes it.
//
// graph: for each site, where its edges start and its field; then for each edge, the neighbour and the coupling

var<storage, read> graph: array<u32>;

const EDGE_WORDS = 2u;

// The edges of a site end where those of the next one start.
fn firstEdgeOf(site: u32) -> u32 {
  return graph[2u * site];
}

fn fieldBitsOf(site: u32) -> u32 {
  return graph[2u * site + 1u];
}

fn neighbourAt(edge: u32) -> u32 {
  return graph[edge];
}

fn couplingBitsAt(edge: u32) -> u32 {
  return graph[edge + 1u];
}
