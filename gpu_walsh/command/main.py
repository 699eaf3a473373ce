"""The entry point. It imports little, so that --help is instant, and turns failures into short messages."""

import atexit
import gc
import io
import os
import sys
import warnings
from typing import Any

from gpu_walsh.allocator import keep_freed_memory
from gpu_walsh.errors import InputError, Notice, explain

HELP = """\
gpu-walsh: which genetic algorithm is better, by how much, and how sure you can be

Characterize algorithms on random Walsh polynomials
  gpu-walsh
  gpu-walsh algorithms=[vga,sga,random] functions=122516 generations=[30,150]

Compare them by the evaluations that they need to reach the optimum
  gpu-walsh experiment=compare problem=maxsat algorithms=[p3,dsmga2] budget=1e6
  gpu-walsh experiment=compare problem=files problem.path=uf100/ \\
      problem.optimum=satisfiable algorithms=[p3]

Run a whole study: a suite, scaling, as many runs as it takes, or tuning
  gpu-walsh experiment=compare suite=pbo algorithms=[rhc,fast_ga] repeats=11
  gpu-walsh experiment=scale problem=trap sizes=[25,50,100] algorithms=[p3]
  gpu-walsh problem=nk algorithms=[vga,tga] functions=auto
  gpu-walsh experiment=tune problem=nk algorithms=[vga] \\
      'space={mutation:[1e-4,0.2],population:[10,400]}'

Analyze a results folder, a sweep, a CSV table or IOHprofiler logs
  gpu-walsh experiment=analyze input=runs.csv

Sweep settings, and add your own algorithm from mine.py
  gpu-walsh -m algorithms.vga.mutation=0.001,0.005,0.02 seed=0,1,2
  gpu-walsh +algorithms.mine._target_=mine.MyGA

Common keys
  algorithms     cga tga ega sga vga rhc random one_plus_one umda
                 fast_ga one_plus_lambda_lambda two_rate mu_plus_one compact_ga
                 annealing tabu restarts p3 fast_p3 gomea dsmga2 dsmga2_two_edge
  problem        walsh bounded maxsat nk trap maxcut qubo ising onemax
                 leadingones jump labs pbo files; then problem.bits=N
  functions, repeats, generations, budget, seed
  device         auto, cpu, cuda or cuda:N
  export         [csv,ioh,latex,pdf,svg,terms]
  launcher       joblib or slurm, for sweeps, suites and scaling
  hydra.run.dir  the results folder; name it again to resume

--cfg job shows every key, and --hydra-help shows Hydra's own flags.
In zsh, quote an argument that has brackets.
"""


def _show_warning(message: Warning | str, category: type[Warning], *place: Any, **_: object) -> None:
    from gpu_walsh.reports.console import say

    say(str(message) if category is Notice else warnings.formatwarning(message, category, *place[:2]).strip())


def _run() -> int:
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(HELP, end="")
        return 0
    if "--version" in sys.argv[1:]:
        from importlib.metadata import version

        print(f"gpu-walsh {version('gpu-walsh')}")
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # The package's own threads do the parallel work. A second pool only slows the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)  # Spares the last collection, which would visit all of SciPy and Matplotlib.
    try:
        from gpu_walsh.command.launch import launch

        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return launch()
    except KeyboardInterrupt as interrupt:
        status, message = 130, f"Interrupted. {interrupt}".rstrip()
    except (InputError, OSError, MemoryError) as error:
        status, message = 1, f"Error: {explain(error)}"
    from gpu_walsh.reports.console import say

    say(message)
    return status


def _flush() -> None:
    """Where the reader has gone, what is left is thrown away, or Python would complain of it on leaving."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main() -> None:
    keep_freed_memory()
    try:
        status = _run()
    except BrokenPipeError:
        status = 0
    finally:
        _flush()
    if status == 130:  # Python would wait for a kernel that is still running, and that may take minutes.
        atexit._run_exitfuncs()
        os._exit(status)
    sys.exit(status)
