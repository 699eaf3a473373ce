"""The CUDA side, without a GPU: compiled by NVRTC, and run through real CuPy on the simulator."""

import subprocess
import sys
from pathlib import Path

import agreement
import numpy as np
import pytest
from helpers import same_runs

import gpu_walsh as gw
from gpu_walsh.algorithms import EGA, P3, VGA
from gpu_walsh.devices import choose_device, cuda
from gpu_walsh.devices.entry import cuda_source
from gpu_walsh.devices.signature import kernels_in
from gpu_walsh.devices.sources import define, kernel_files
from gpu_walsh.experiments.blocks import ranges_covering
from gpu_walsh.problems import MaxSat


@pytest.mark.slow
@pytest.mark.parametrize("file", kernel_files())
def test_nvrtc_compiles_without_warnings_or_local_memory(file):
    pytest.importorskip("cuda.bindings.nvrtc")
    from nvrtc_tools import compile_file, newest_architecture

    for architecture in sorted({75, 80, 90, newest_architecture()}):
        compiled, log, cubin = compile_file(file, architecture, "--ptxas-options=--warn-on-local-memory-usage")
        assert (compiled, log) == (True, "") and cubin


@pytest.mark.slow
def test_every_entry_point_equals_the_cpu_device(gpu):
    assert [name for name, agrees in agreement.outcomes("cuda", 2) if not agrees] == []
    declared = {name for file in kernel_files() for name in kernels_in(file)} | {"steps"}
    assert {f"{name}_{place}" for name in declared for place in ("shared", "global")} - gpu.entries == set()


@pytest.mark.slow
def test_the_order_of_the_lanes_does_not_matter(gpu):
    gpu.backwards = True
    for name, (algorithm, budget) in agreement.ALGORITHMS.items():
        assert agreement.differences("cuda", algorithm, agreement.POOLS["walsh"](2), budget) == [], name


def test_the_simulator_reports_a_missing_barrier(gpu, monkeypatch):
    def broken(file, place):
        return cuda_source(file, place).replace("n * words - i);\n    barrier();", "n * words - i);")

    assert broken("sample", "shared") != cuda_source("sample", "shared")
    monkeypatch.setattr(cuda, "cuda_source", broken)
    gw.run(EGA(), agreement.POOLS["nk"](2), 50, device=cuda.CudaDevice(0))
    assert any("race" in fault for fault in gpu.take_faults())


def test_a_run_of_vga_takes_few_launches_and_instructions(gpu):
    runs = gw.run(VGA(), gw.random_pool(4), 7550, device="cuda", target=None)
    assert gpu.launches <= 30 and gpu.reads < 60 and gpu.instructions / runs.spent.sum() < 27


def test_blocks_fill_the_device():
    assert len(ranges_covering(MaxSat(bits=100), np.arange(50_000), cuda.CudaDevice.least_batch)[0]) >= 8192


@pytest.mark.parametrize(
    "declaration",
    ["In<u64> rows,\n int n", "In<u64> rows,  // [runs, n\n int n", "In<float> rows,  // [runs, n]\n int n"],
)
def test_a_faulty_declaration_is_refused(declaration):
    with pytest.raises(SyntaxError, match="rows"):
        kernels_in(define("faulty", f"KERNEL faulty(\n {declaration}\n) {{}}"))


def test_packing_stays_on_the_device(gpu):
    import cupy

    strings = np.random.default_rng(0).integers(0, 2, (3, 5, 70), np.uint8)
    packed = gw.pack(cupy.asarray(strings))
    assert np.array_equal(packed.get(), gw.pack(strings)) and np.array_equal(gw.unpack(packed, 70).get(), strings)


def test_device_arrays_stay_on_their_device(gpu):
    import cupy

    pool, genomes = gw.random_pool(3), np.arange(12, dtype=np.uint64).reshape(3, 4)
    with cupy.cuda.Device(1):
        on_device = cupy.asarray(genomes)
    values = gw.evaluate(pool, on_device)
    assert values.device.id == 1
    assert np.array_equal(values.get(), gw.evaluate(pool, genomes))


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", [VGA(), P3()])
def test_running_out_of_memory_shrinks_the_batch(gpu, algorithm):
    import cupy

    with cupy.cuda.Device(1):
        cupy.get_default_memory_pool().free_all_blocks()
    pool = gw.random_pool(40, bits=20, terms=12)
    gpu.largest = 34_000  # Less than the log of 40 runs needs.
    assert same_runs(gw.run(algorithm, pool, 200, device="cuda:1"), gw.run(algorithm, pool, 200, device="cpu"))
    gpu.largest = 20_000
    with cupy.cuda.Device(1):
        cupy.get_default_memory_pool().free_all_blocks()
    with pytest.raises(gw.InputError, match="does not fit in the memory of cuda:1"):
        gw.run(algorithm, pool, 200, device="cuda:1")


def test_choosing_a_device(gpu):
    assert [choose_device("auto", turn=turn).device.name for turn in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert choose_device("cuda:1", turn=0).device.name == "cuda:1"
    with pytest.raises(gw.InputError, match="cuda:0 to cuda:1"):
        choose_device("cuda:2")
    gpu.driver_error = 35
    fallback = choose_device("auto")
    assert fallback.device.name == "cpu" and "cudaErrorInsufficientDriver" in fallback.reason
    with pytest.raises(gw.InputError, match="device=cpu"):
        choose_device("cuda")


def test_auto_leaves_small_batches_and_python_to_the_cpu(gpu):
    def chosen(name, runs, in_python=False):
        return choose_device(name, threads=2).suited_to(runs, in_python).device.name

    assert [chosen("auto", 100), chosen("auto", 9000), chosen("auto", 9000, True)] == ["cpu", "cuda:0", "cpu"]
    assert chosen("cuda", 1) == "cuda:0"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="CUDA's libraries are installed only on Linux")
def test_the_check_for_real_gpus_prints_its_counts():
    script = Path(__file__).resolve().parents[2] / "scripts" / "gpu_check"
    printed = subprocess.check_output([sys.executable, script, "--simulate", "--only", "vga"], text=True)
    assert " passed, 0 failed" in printed and "Launches" in printed


@pytest.mark.slow
def test_the_main_job_gives_the_cpus_summary(command, gpu):
    on_gpu = command("functions=4 device=cuda", to="a")
    assert on_gpu.status == 0 and on_gpu.summary == command("functions=4 device=cpu", to="b").summary
