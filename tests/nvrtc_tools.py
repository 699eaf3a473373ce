"""Compiles the kernels as CuPy would, with no GPU."""

from cuda.bindings import nvrtc

from gpu_walsh.devices.cuda import OPTIONS
from gpu_walsh.devices.entry import cuda_source

CUPY_OPTIONS = ["-ftz=true", "--device-as-default-execution-space"]


def newest_architecture():
    return max(nvrtc.nvrtcGetSupportedArchs()[1])


def compile_file(file, architecture, *more, place="shared"):
    """Whether it compiled, the log, and the machine code."""
    program = nvrtc.nvrtcCreateProgram(cuda_source(file, place).encode(), b"kernel.cu", 0, [], [])[1]
    options = [option.encode() for option in (*OPTIONS, *CUPY_OPTIONS, f"-arch=sm_{architecture}", "--no-cache", *more)]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    # Not bytes: Python shares short ones, and NVRTC writes into its argument.
    log, cubin = (
        bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1]),
        bytearray(nvrtc.nvrtcGetCUBINSize(program)[1] or 0),
    )
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcGetCUBIN(program, cubin)
    return status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.strip(b"\0 \n").decode(), cubin
