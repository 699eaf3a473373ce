"""The kernels' source. Each file is compiled for CUDA and for the CPU; lanes.cuh holds the difference."""
