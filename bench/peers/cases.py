"""Times a loop over pyAgrum's LazyPropagation: NETWORK.bif CASES.csv ROWS. Every unobserved marginal is read."""
import csv
import itertools
import json
import sys
import time

import pyagrum as gum

gum.setNumberOfThreads(1)
network = gum.loadBN(sys.argv[1])
engine = gum.LazyPropagation(network)
with open(sys.argv[2], newline="") as file:
    rows = list(itertools.islice(csv.DictReader(file), int(sys.argv[3])))
start = time.perf_counter()
for row in rows:
    evidence = {name: state for name, state in row.items() if state}
    engine.setEvidence(evidence)
    engine.makeInference()
    for name in network.names():
        if name not in evidence:
            engine.posterior(name).tolist()
print(json.dumps({"rows": len(rows), "seconds": time.perf_counter() - start}))
