"""dabnn-verify: whether a .dab file is still its ONNX model.

In a binary network, one sign that rounding flips changes everything after it, so outputs alone
can't tell a fault from luck. Each stretch between two layers' inputs is therefore judged alone:
ONNX Runtime computes it from dabnn's own values, and only a difference that no value near a
threshold explains is a fault.
"""
