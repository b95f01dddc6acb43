"""Times hmmlearn on a hidden Markov model and its readings from a JSON file, and prints one line of JSON."""
import json
import sys
import time

import numpy as np
from hmmlearn.hmm import CategoricalHMM

with open(sys.argv[1]) as file:
    given = json.load(file)
transition = np.array(given["transition"])
readings = np.array(given["readings"]).reshape(-1, 1)


def model(implementation):
    hmm = CategoricalHMM(n_components=len(transition), implementation=implementation)
    hmm.startprob_ = np.array(given["prior"]) @ transition
    hmm.transmat_ = transition
    hmm.emissionprob_ = np.array(given["emission"])
    return hmm


def seconds(job):
    started = time.perf_counter()
    job(readings)
    return time.perf_counter() - started


# The scaled recursions are faster than the default ones in logs.
hmm = model("scaling")
tasks = {"filter": hmm.score, "smooth": hmm.predict_proba, "decode": hmm.decode}
figures = {name: min(seconds(job) for _ in range(3)) for name, job in tasks.items()}
print(json.dumps({**figures, "logEvidence": hmm.score(readings)}))
