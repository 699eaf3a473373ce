"""Devices for tests: a stand-in for CuPy whose kernels run as fibers, and a CPU with fenced arrays."""
