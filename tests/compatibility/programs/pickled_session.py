"""Sends a session through pickle. It runs in tests/compatibility."""

import pickle

import numpy as np

import dabnn

session = pickle.loads(pickle.dumps(dabnn.Session("format1/classifier.dab", threads=2)))
scores = session.run(np.load("format1/classifier.input0.npy"))
assert np.allclose(scores, np.load("format1/classifier.output0.npy"), atol=1e-4)
