"""One answer from a sweep's jobs: each setting's headline figure, and which cannot be told from the best."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import numpy as np

from gpu_walsh import stats
from gpu_walsh.engine.records import Runs
from gpu_walsh.experiments.characterize import regrets
from gpu_walsh.experiments.stored import Stored
from gpu_walsh.experiments.summary import Entry, estimate, outcomes_of
from gpu_walsh.formats.results import differing_keys
from gpu_walsh.study import Instances, RunTable, Study

BEST, TIED, WORSE = "best", "cannot be told from the best", "worse"


@dataclass(frozen=True)
class _Entrant:
    """One setting of one algorithm, with its runs under each seed."""

    label: str
    experiments: dict[int, tuple[Stored, Runs]]


def _lookup(identity: dict[str, Any], key: str) -> Any:
    for part in key.split("."):
        identity = identity.get(part) if isinstance(identity, dict) else None  # type: ignore[assignment]
    return identity


def _varying(identities: Sequence[dict[str, Any]]) -> list[str]:
    return sorted({key for each in identities for key in differing_keys(identities[0], each)})


def _pooled(studies: dict[int, Study], entrant: _Entrant, same_instances: bool) -> Runs:
    """Each seed brings fresh instances of a generated problem, and further repeats on files."""
    parts = []
    for place, seed in enumerate(studies):
        if seed in entrant.experiments:
            stored, runs = entrant.experiments[seed]
            shift = {"repeat": runs.repeat + place * stored.identity["repeats"]}
            parts.append(
                replace(
                    runs,
                    **shift if same_instances else {"instance": runs.instance + place * stored.identity["functions"]},
                )
            )
    return Runs.concatenate(parts)


class _Arena:
    """The jobs that differ only in algorithms and seed, and so can be compared."""

    def __init__(self, experiments: list[Stored]) -> None:
        self.identity = experiments[0].identity
        studies: dict[int, Study] = {}
        self.entrants: dict[str, _Entrant] = {}
        for stored in experiments:
            study, seed = stored.study(), stored.identity["seed"]
            studies.setdefault(seed, replace(study, traces={}, pilots={}))
            for label, runs in study.traces.items():  # An algorithm that the swept keys leave alone enters once.
                self.entrants.setdefault(self.key(stored, label), _Entrant(label, {})).experiments.setdefault(
                    seed, (stored, runs)
                )
        studies = dict(sorted(studies.items()))
        self.files = self.identity["problem"]["family"] == "files"
        self.seeds = list(studies)
        instances = Instances.concatenate([each.instances for each in studies.values()][: 1 if self.files else None])
        traces = {key: _pooled(studies, entrant, self.files) for key, entrant in self.entrants.items()}
        self.study = Study(study.title, study.maximize, instances, traces).settled()
        self.by_regret = self.identity["experiment"] == "characterize"

    @staticmethod
    def key(stored: Stored, label: str) -> str:
        return json.dumps([label, stored.identity["algorithms"][label]], sort_keys=True)

    def headline(self, key: str, seed: int | None = None) -> Entry:
        runs = self.study.traces[key]
        if seed is not None:
            place = (
                runs.repeat // self.identity["repeats"] if self.files else runs.instance // self.identity["functions"]
            )
            runs = runs.take(place == self.seeds.index(seed))
        if self.by_regret:
            scores = regrets(self.study, {key: runs}, self.identity["budget"])[key]
            return estimate("regret", stats.mean_estimate(scores[~np.isnan(scores)]))
        figures = stats.effort(outcomes_of(RunTable.of(runs, self.study.instances.target[runs.instance])))
        return estimate("success_rate", figures.success_rate) | estimate("ert", figures.ert)

    def _duel(self, a: str, b: str) -> tuple[float, float]:
        """How far a is ahead of b, and the p-value. On a single instance, the runs are the units."""
        alone = len(self.study.instances) == 1
        if self.by_regret:
            first, second = (self._scores[key] for key in (a, b))
            shared = np.flatnonzero(~np.isnan(first + second)) if not alone else np.arange(min(len(first), len(second)))
            pairs = stats.compare_paired({"a": first[shared], "b": second[shared]}) if len(shared) else []
            return (-pairs[0].difference.value, pairs[0].p_value) if pairs else (0, 1)
        if alone:
            share, p = stats.first_on_one_instance(self._scores[a], self._scores[b]) or (0.5, 1)
            return share - 0.5, p
        wins = stats.win_rate(self._scores[a], self._scores[b])
        return wins.wins - wins.losses, wins.p_value

    @cached_property
    def _scores(self) -> dict[str, Any]:
        if not self.by_regret:
            return {key: outcomes_of(table) for key, table in self.study.tables.items()}
        if len(self.study.instances) == 1:
            return {key: self.study.sign * runs.best for key, runs in self.study.traces.items()}
        return regrets(self.study, self.study.traces, self.identity["budget"])

    def standings(self, keys: list[str]) -> dict[str, Entry]:
        """Best first: by regret, or by win rate, which unlike ERT gives nothing for quitting early.

        Bonferroni's correction keeps the truly best among those not called worse, 95% of the time.
        """
        entries = {key: self.headline(key) for key in sorted(keys)}
        order = sorted(
            keys, key=lambda key: (entries[key]["regret"] if self.by_regret else entries[key]["ert"] or np.inf, key)
        )
        best = reduce(lambda champion, key: key if self._duel(key, champion)[0] > 0 else champion, order)
        duels = {key: self._duel(best, key) for key in order if key != best}
        level = bool(duels) and not any(lead for lead, _ in duels.values())
        standings = {best: entries[best] | {"verdict": TIED if level else BEST, "adjusted_p_value": None}}
        for key, (lead, p) in duels.items():
            adjusted = min(1.0, p * len(duels)) if lead > 0 else 1.0
            standings[key] = entries[key] | {
                "verdict": WORSE if adjusted < 0.05 else TIED,
                "adjusted_p_value": adjusted,
            }
        return standings


def _standings(arena: _Arena) -> dict[str, Entry]:
    """Among all the arena's settings, and within each algorithm that has several."""
    standings = arena.standings(list(arena.entrants))
    for label in {entrant.label for entrant in arena.entrants.values()}:
        family = [key for key, entrant in arena.entrants.items() if entrant.label == label]
        within = arena.standings(family) if 1 < len(family) < len(standings) else {}
        for key in family:
            standings[key]["verdict_within_algorithm"] = within[key]["verdict"] if within else None
    return standings


def _setting_row(arena: _Arena, key: str) -> Entry:
    label, parameters = json.loads(key)
    siblings = [json.loads(other)[1] for other, entrant in arena.entrants.items() if entrant.label == label]
    own = {name: _lookup(parameters, name) for name in _varying(siblings)}
    return {"algorithm": label, "parameters": own, "seeds": sorted(arena.entrants[key].experiments)}


def _job_rows(arena: _Arena, standings: dict[str, Entry], stored: Stored, swept: dict[str, str]) -> Iterator[Entry]:
    for label in sorted(stored.identity["algorithms"]):
        key = arena.key(stored, label)
        pooled = {name if name.startswith("verdict") else f"pooled_{name}": v for name, v in standings[key].items()}
        row = {"job": stored.folders[0].name, "swept": swept, "algorithm": label}
        yield row | arena.headline(key, stored.identity["seed"]) | pooled


def summarise_sweep(experiments: list[Stored], overrides: dict[Path, dict[str, str]]) -> dict[str, list[Entry]]:
    """`settings` has a row per setting with its seeds pooled, and `jobs` a row per job and algorithm."""
    arenas = defaultdict(list)
    for stored in experiments:
        shared = {k: v for k, v in stored.identity.items() if k not in ("algorithms", "seed", "shards", "pilots")}
        arenas[json.dumps(shared, sort_keys=True)].append(stored)
    arena_keys = _varying([json.loads(key) for key in arenas])
    given = {stored: overrides.get(stored.folders[0], {"folder": stored.folders[0].name}) for stored in experiments}
    keys = dict.fromkeys(key for each in given.values() for key in each)
    swept = [key for key in keys if len({each.get(key) for each in given.values()}) > 1]
    settings: list[Entry] = []
    jobs: list[Entry] = []
    for members in arenas.values():
        arena = _Arena(members)
        values = {key: _lookup(arena.identity, key) for key in arena_keys}
        group = " ".join(f"{key}={value}" for key, value in values.items() if value is not None)
        standings = _standings(arena)
        settings += [{"group": group} | _setting_row(arena, key) | standing for key, standing in standings.items()]
        for stored in members:
            jobs += _job_rows(arena, standings, stored, {key: given[stored].get(key, "") for key in swept})
    return {"settings": settings, "jobs": jobs}
