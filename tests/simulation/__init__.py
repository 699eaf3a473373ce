"""Devices for the tests: real CuPy on a simulated GPU (gpu.py), and a CPU whose arrays are fenced (fenced.py)."""
