"""What every kind of job is, and the one path by which it is carried out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace

from gpu_walsh.jobs.workplace import Caller, Workplace
from gpu_walsh.options import Execution, Kind, Questions, Sampling
from gpu_walsh.reports.publish import publish
from gpu_walsh.reports.report import Report
from gpu_walsh.store.lock import holding


@dataclass(frozen=True)
class Order:
    """What a user asks for. The keys are checked, and the user's own objects are not yet."""

    kind: Kind
    algorithms: object
    problem: object
    sampling: Sampling
    questions: Questions

    @staticmethod
    def of(kind: Kind, keys: Mapping[str, object]) -> "Order":
        sampling, questions = Sampling.of(kind, keys), Questions.of(kind, keys)
        return Order(kind, keys.get("algorithms"), keys.get("problem"), sampling, questions)


class Job(ABC):
    """Its constructor takes an Order, and refuses one that makes no sense."""

    can_be_swept = False
    """Whether a sweep can pool its runs with those of other jobs."""
    is_whole = True
    """A shard is not, and so writes no report."""

    @abstractmethod
    def carry_out(self, place: Workplace) -> Report:
        """Makes or reads the runs that it needs, and concludes from them."""


def run(job: Job, execution: Execution, caller: Caller | None = None) -> Report:
    """Carries out a job, and writes its report if it has a folder."""
    place, folder = Workplace(execution, caller or Caller()), execution.folder
    with holding(folder) if folder else nullcontext():
        report = replace(job.carry_out(place), folder=folder, command=place.caller.command)
        if folder and job.is_whole:
            publish(folder, report, execution)
    return report
