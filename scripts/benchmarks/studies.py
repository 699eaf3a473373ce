"""Whole studies through the command, and a race beside Optuna's TPE."""

import time
from importlib import import_module
from importlib.util import find_spec

import numpy as np

import gpu_walsh as gw
from benchmarks.timing import command, table
from gpu_walsh import stats
from gpu_walsh.algorithms import VGA
from gpu_walsh.devices import Device
from gpu_walsh.problems import NK

SIX = "algorithms=[rhc,one_plus_one,fast_ga,two_rate,one_plus_lambda_lambda,umda]"
COMMANDS = (
    "problem=nk functions=100 budget=1e4",
    "problem=nk algorithms=[vga,ega,tga] functions=auto",
    "experiment=scale problem=trap sizes=[25,50,100,200] algorithms=[p3,dsmga2,gomea]",
    f"experiment=compare suite=pbo {SIX} repeats=11 budget=1e5",
    "experiment=tune problem=nk algorithms=[vga] space={mutation:[1e-4,0.2],population:[10,400]}",
)
SPACE = {"crossover": [0.0, 1.0], "mutation": [1e-4, 0.2], "population": [10, 400]}


def _regret(parameters: dict, pool: gw.Pool, seed: int = 0) -> float:
    best = gw.run(VGA(**parameters), pool, seed=seed).best
    return float(stats.normalised_regret(best, pool.optimum, pool.mean).mean())


def _optuna(seconds: float, seed: int) -> dict:
    optuna, pool = import_module("optuna"), NK().pool(50, seed)
    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def objective(trial) -> float:
        parameters = {
            "crossover": trial.suggest_float("crossover", *SPACE["crossover"]),
            "mutation": trial.suggest_float("mutation", *SPACE["mutation"], log=True),
            "population": trial.suggest_int("population", *SPACE["population"], log=True),
        }
        return _regret(parameters, pool, trial.number)

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, timeout=seconds)
    return study.best_params


def measure(device: Device) -> None:
    rows = [
        [line, f"{min(command(*line.split(), f'device={device.name}')[0] for _ in range(2)):.1f}"] for line in COMMANDS
    ]
    table("Whole studies", ["Command", "Seconds"], rows)
    if not find_spec("optuna"):
        return
    unseen, found = NK().pool(5000, seed=99), []
    gw.tune(VGA(), NK(), space=SPACE, settings=4)
    for seed in range(5):
        began = time.perf_counter()
        ours = gw.tune(VGA(), NK(), space=SPACE, seed=seed).summary["tuning"][0]["parameters"]
        seconds = time.perf_counter() - began
        found.append((seconds, _regret(ours, unseen), _regret(_optuna(2 * seconds, seed), unseen)))
    rows = [
        [name, f"{row[0]:.1f}", *(f"{x:.4f}" for x in row[1:])]
        for name, row in zip([*"01234", "Mean"], [*found, np.mean(found, axis=0)], strict=True)
    ]
    table("Held-out regret of VGA on NK", ["Seed", "Seconds", "The race", "TPE in twice the time"], rows)
