"""A GPU for tests: a stand-in for CuPy whose kernels run as fibers."""
