"""The CUDA side, without a GPU: compiled by NVRTC, and run as fibers on a stand-in for CuPy."""

import runpy
from pathlib import Path

import agreement
import numpy as np
import pytest
from emulation import fake_cupy
from helpers import same_runs

import gpu_walsh as gw
from gpu_walsh.algorithms import EGA, P3, VGA
from gpu_walsh.devices import choose_device, cuda
from gpu_walsh.devices.entry import cuda_source
from gpu_walsh.devices.signature import kernel_files, kernels_in


@pytest.mark.parametrize("file", kernel_files())
def test_nvrtc_compiles_without_warnings_or_local_memory(file):
    pytest.importorskip("cuda.bindings.nvrtc")
    from nvrtc_tools import compile_file, newest_architecture

    for architecture in sorted({75, 80, 90, newest_architecture()}):
        compiled, log, cubin = compile_file(file, architecture, "--ptxas-options=--warn-on-local-memory-usage")
        assert (compiled, log) == (True, "") and cubin


@pytest.mark.parametrize("backwards", [False, True])
def test_every_kernel_equals_the_cpu_device(gpu, backwards):
    gpu.backwards = backwards
    pools = {name: make(7 if name == "mixed" else 2) for name, make in agreement.POOLS.items()}
    for family, pool in pools.items():
        assert all(agreement.values_agree("cuda", pool, rows) for rows in (1, 31, 33, 777)), family
        for name, (algorithm, budget) in agreement.ALGORITHMS.items():
            assert agreement.differences("cuda", algorithm, pool, budget) == [], (family, name)
    for algorithm, family, budget in agreement.LARGE:
        assert agreement.differences("cuda", algorithm, pools[family], budget) == [], algorithm
    declared = {name for file in kernel_files() for name in kernels_in(file)}
    assert {name.rpartition("_")[0] for name in gpu.launched} == declared
    assert {"best_shared", "best_global", "linkage_tree_global"} <= gpu.launched


def test_the_fibers_expose_a_missing_barrier(gpu, monkeypatch):
    whole = cuda_source("sample")
    broken = whole.replace("n * words - i);\n    barrier();", "n * words - i);")
    assert broken != whole
    monkeypatch.setattr(cuda, "cuda_source", lambda file: broken if file == "sample" else cuda_source(file))

    assert agreement.differences("cuda", EGA(), agreement.POOLS["nk"](2), 600)


def test_generations_do_not_wait_for_the_host(gpu):
    gw.run(VGA(), gw.random_pool(2), 7550, device="cuda", target=None)
    assert gpu.reads < 60  # 151 generations


def test_device_arrays_stay_on_their_device(gpu):
    pool, genomes = gw.random_pool(3), np.arange(12, dtype=np.uint64).reshape(3, 4)
    with fake_cupy.cuda.Device(1):
        on_device = fake_cupy.asarray(genomes)
    values = gw.evaluate(pool, on_device)
    assert values.device.id == 1
    assert np.array_equal(values.get(), gw.evaluate(pool, genomes))


@pytest.mark.parametrize("algorithm", [VGA(), P3()])
def test_running_out_of_memory_shrinks_the_batch(gpu, algorithm):
    pool = gw.random_pool(40, bits=20, terms=12)
    gpu.largest = 34_000  # Less than the log of 40 runs needs.
    assert same_runs(gw.run(algorithm, pool, 200, device="cuda:1"), gw.run(algorithm, pool, 200, device="cpu"))
    gpu.largest = 20_000
    with pytest.raises(gw.InputError, match="does not fit in the memory of cuda:1"):
        gw.run(algorithm, pool, 200, device="cuda:1")


def test_choosing_a_device(gpu):
    assert [choose_device("auto", turn=turn).device.name for turn in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert choose_device("cuda:1", turn=0).device.name == "cuda:1"
    with pytest.raises(gw.InputError, match="cuda:0 to cuda:1"):
        choose_device("cuda:2")
    gpu.gpus = 0
    fallback = choose_device("auto")
    assert fallback.device.name == "cpu" and "no GPU" in fallback.reason
    with pytest.raises(gw.InputError, match="device=cpu"):
        choose_device("cuda")


def test_the_check_for_real_gpus_passes_on_the_stand_in(gpu, monkeypatch, capsys):
    scripts = Path(__file__).resolve().parents[1] / "scripts"
    monkeypatch.syspath_prepend(scripts)
    assert runpy.run_path(str(scripts / "gpu_check"))["check"]("cuda", 1) == 0
    assert capsys.readouterr().out.endswith(" passed, 0 failed\n") and "mixing_round_shared" in gpu.launched
