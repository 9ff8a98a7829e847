"""dabnn-verify: whether a .dab file is still its ONNX model.

In a binary network, one sign that rounding flips changes everything after it, so outputs alone
can't tell a fault from luck. Each stretch between two layers' inputs is therefore judged alone:
ONNX Runtime computes it from dabnn's own values. Where the two disagree, the stretch is computed
again in float64, and only a difference from that which no rounding explains is a fault.
"""
