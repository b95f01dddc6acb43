"""Scores pyAgrum's predictions of one column from the others: NETWORK.bif CASES.csv TARGET. Empty cells are missing."""
import csv
import json
import math
import sys

import pyagrum as gum

gum.setNumberOfThreads(1)
network = gum.loadBN(sys.argv[1])
target = sys.argv[3]
states = list(network.variable(target).labels())
engine = gum.LazyPropagation(network)
with open(sys.argv[2], newline="") as file:
    rows = [row for row in csv.DictReader(file) if row[target]]
right = loss = 0
for row in rows:
    engine.setEvidence({name: state for name, state in row.items() if state and name != target})
    posterior = engine.posterior(target).tolist()
    actual = states.index(row[target])
    right += posterior.index(max(posterior)) == actual
    loss -= math.log(posterior[actual])
print(json.dumps({"accuracy": right / len(rows), "logLoss": loss / len(rows)}))
