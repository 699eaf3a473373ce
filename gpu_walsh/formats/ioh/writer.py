"""Writes IOHprofiler logs. Run attributes carry what the format lacks, so that they read back whole."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh.data import Dataset
from gpu_walsh.data.runs import Runs
from gpu_walsh.formats.atomic import writing
from gpu_walsh.genomes import unpack

POOL_ATTRIBUTE = "gpu_walsh_problem"
"""Logs that share this experiment attribute are one dataset, whatever their function ids and dimensions."""
PILOT_SUFFIX = ".pilot"
"""Pilot runs are kept out of *.json, where other tools would count them."""
RUN_ATTRIBUTES = ("number", "repeat", "converged", "optimum", "optimum_source", "target")
_INSTANCES_PER_ID = 2**15 - 1  # Other tools hold an instance in 16 bits.


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40]


def _write_scenario(path: Path, dataset: Dataset, runs: Runs, bits: int) -> list[dict[str, Any]]:
    own, entries = dataset.instances, []
    strings = unpack(runs.genome, bits) if runs.genome.size else np.zeros((len(runs), 0), np.uint8)
    evaluations, values, start = runs.evaluation.tolist(), runs.value.tolist(), runs.start.tolist()
    with writing(path) as file:
        for i, (number, spent) in enumerate(zip(runs.instance.tolist(), runs.spent.tolist(), strict=True)):
            rows = list(zip(evaluations[start[i] : start[i + 1]], values[start[i] : start[i + 1]], strict=True))
            last, best = rows[-1]
            if spent > last:  # The format ends a run on its last evaluation.
                rows.append((spent, best))
            file.write("evaluations raw_y\n" + "".join(f"{evaluation} {value!r}\n" for evaluation, value in rows))
            extra = (
                number,
                runs.repeat[i],
                int(runs.converged[i]),
                own.optimum[number],
                own.source[number],
                own.target[number],
            )
            entries.append(
                {
                    "instance": 1 + number % _INSTANCES_PER_ID,
                    "evals": spent,
                    "best": {"evals": last, "y": best, "x": strings[i].tolist()},
                    **{name: np.asarray(value).item() for name, value in zip(RUN_ATTRIBUTES, extra, strict=True)},
                }
            )
    return entries


def _write_runs(folder: Path, dataset: Dataset, runs: Runs, first_id: int, suffix: str) -> None:
    block = runs.instance // _INSTANCES_PER_ID
    for part in np.unique(block).tolist():
        stem, scenarios = f"f{first_id + part}_{_plain(dataset.title)}", []
        lengths = dataset.instances.bits[runs.instance]
        for bits in np.unique(lengths[block == part]).tolist():
            path = f"data_{stem}/IOHprofiler_f{first_id + part}_DIM{bits}{suffix.replace('.json', '')}.dat"
            entries = _write_scenario(folder / path, dataset, runs.take((block == part) & (lengths == bits)), bits)
            scenarios.append({"dimension": bits, "path": path, "runs": entries})
        description = {
            "version": "0.3.18",
            "suite": "gpu-walsh",
            "function_id": first_id + part,
            "function_name": _plain(dataset.title),
            "maximization": dataset.maximize,
            "algorithm": {"name": runs.label, "info": ""},
            "experiment_attributes": [{POOL_ATTRIBUTE: dataset.title}],
            "run_attributes": RUN_ATTRIBUTES,
            "attributes": ["evaluations", "raw_y"],
            "scenarios": scenarios,
        }
        with writing(folder / f"IOHprofiler_{stem}{suffix}") as file:
            file.write(json.dumps(description))


def write_ioh(folder: Path, datasets: Sequence[Dataset]) -> None:
    """A subfolder for each algorithm."""
    labels = sorted({label for dataset in datasets for label in dataset.traces})
    first_id = 1
    for dataset in datasets:
        for suffix, group in ((".json", dataset.traces), (PILOT_SUFFIX, dataset.pilots)):
            for label, runs in group.items():
                _write_runs(folder / f"{labels.index(label)}-{_plain(label)}", dataset, runs, first_id, suffix)
        first_id += 1 + len(dataset.instances) // _INSTANCES_PER_ID
