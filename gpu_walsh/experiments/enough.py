"""functions=auto: adds runs until every pair is settled."""

from dataclasses import replace

from gpu_walsh.analysis.questions import Questions
from gpu_walsh.analysis.sequential import settle_pairs
from gpu_walsh.data import Dataset, Runs
from gpu_walsh.experiments.experiment import Experiment, Machine
from gpu_walsh.store.memory import Store

_FIRST_ROUND = 24


def run_until_settled(whole: Experiment, questions: Questions, store: Store, machine: Machine) -> Dataset:
    """`whole` is the cap. An algorithm runs on while any of its pairs is open."""
    axis = "repeats" if questions.grown == "repeat" else "instances"
    cap, count, going, traces = len(getattr(whole, axis)), _FIRST_ROUND, set(whole.algorithms), dict[str, Runs]()
    while True:
        count, algorithms = min(count, cap), {label: whole.algorithms[label] for label in sorted(going)}
        dataset = replace(whole, algorithms=algorithms, **{axis: range(count)}).run(store, machine)  # type: ignore[arg-type]
        traces |= dataset.traces
        dataset = replace(dataset, traces=dict(traces))
        going = {
            label for pair in settle_pairs(dataset.settled(), questions) if pair.is_open for label in (pair.a, pair.b)
        }
        if not going or count == cap:
            return dataset
        count *= 2
