"""functions=auto: adds runs until every pair is settled."""

from dataclasses import replace

from gpu_walsh.analysis.sequential import settle_pairs
from gpu_walsh.data import Dataset, Runs
from gpu_walsh.experiments.experiment import Experiment
from gpu_walsh.experiments.machine import Machine
from gpu_walsh.experiments.running import run_experiment
from gpu_walsh.options import Questions
from gpu_walsh.store.memory import Store

_FIRST_ROUND = 24


def run_until_settled(whole: Experiment, questions: Questions, store: Store, machine: Machine) -> Dataset:
    """`whole` is the cap. An algorithm runs on while any of its pairs is open."""
    by_repeats = questions.grown == "repeat"
    cap = len(whole.repeats if by_repeats else whole.instances)
    count, going, traces = min(_FIRST_ROUND, cap), set(whole.algorithms), dict[str, Runs]()
    while True:
        own = replace(whole, algorithms={label: whole.algorithms[label] for label in sorted(going)})
        own = replace(own, repeats=range(count)) if by_repeats else replace(own, instances=range(count))
        dataset = run_experiment(own, store, machine)
        traces |= dataset.traces
        dataset = replace(dataset, traces=dict(traces))
        pairs = settle_pairs(dataset.settled(), questions, whole.budget, whole.searched)
        still_open = [pair for pair in pairs if pair.is_open]
        going = {label for pair in still_open for label in (pair.a, pair.b)}
        if not going or count == cap:
            return dataset
        count = min(2 * count, cap)
