"""The parts of quick_benchmark.py. They use only the standard library."""
