# Times bnlearn's likelihood weighting on a linear Gaussian network: NETWORK.json EVIDENCE_AS_JSON. Only drawing is timed.
suppressMessages({ library(bnlearn); library(jsonlite) })
args <- commandArgs(TRUE)
file <- fromJSON(args[1])
graph <- empty.graph(file$nodes)
arcs(graph) <- file$arcs
network <- custom.fit(graph, Map(function(cpd, node) {
  list(coef = unlist(cpd$coefficients)[c("(Intercept)", parents(graph, node))], sd = sqrt(cpd$variance))
}, file$cpds, names(file$cpds)))
evidence <- fromJSON(args[2])
targets <- setdiff(file$nodes, names(evidence))
samples <- seconds <- 0
while (seconds < 2) {
  seconds <- seconds + system.time(cpdist(network, nodes = targets, evidence = evidence, method = "lw", n = 50000), gcFirst = FALSE)[["elapsed"]]
  samples <- samples + 50000
}
cat(toJSON(list(samples = samples, seconds = seconds), auto_unbox = TRUE), "\n")
