"""Several stored experiments as arenas: those that differ only in their algorithms and seeds are pooled."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from gpu_walsh.algorithms.conventions import parameter_text
from gpu_walsh.data import Dataset, Instances, Runs
from gpu_walsh.data.arena import Arena, Entrant, Entry, Json
from gpu_walsh.options import Kind
from gpu_walsh.store.key import Identity, differing_keys
from gpu_walsh.store.records import Records
from gpu_walsh.store.stored import Stored

_DIGESTS = ("contents", "source", "imports")


def _lookup(identity: Json, key: str) -> Json:
    for part in key.split("."):
        identity = identity.get(part) if isinstance(identity, dict) else None
    return identity


def _varying(identities: Sequence[Identity]) -> list[str]:
    return sorted({key for each in identities for key in differing_keys(identities[0], each)})


def _comparable(identities: list[Identity]) -> list[Identity]:
    """Format 1 wrote down a class and its code in other terms. Beside such a one, only parameters can be compared."""
    if len({"_target_" in each for each in identities}) == 1:
        return identities
    return [{k: v for k, v in each.items() if k not in ("_target_", "class", "imports")} for each in identities]


def _settings(experiments: Sequence[Stored]) -> dict[tuple[Stored, str], tuple[str, Identity]]:
    """For each experiment's label: the name of its setting, and the parameters that set it apart."""
    users = defaultdict(list)
    for stored in experiments:
        for label in stored.manifest.algorithms:
            users[label].append(stored)
    found = {}
    for label, own in users.items():
        identities = _comparable([stored.manifest.algorithms[label] for stored in own])
        keys, names = _varying(identities), dict[str, str]()
        if "population" in keys and all(each.get("elite") == each.get("population") for each in identities):
            keys = [key for key in keys if key != "elite"]  # It only follows the population.
        for stored, identity in zip(own, identities, strict=True):
            parameters = {key: _lookup(identity, key) for key in keys}
            texts = (f"{key}={parameter_text(identity.get('class'), key, own)[:24]}" for key, own in parameters.items())
            name = " ".join([label, *texts])
            if name in names.values():  # Long values that begin alike.
                name += f" #{len(names) + 1}"
            found[stored, label] = names.setdefault(json.dumps(parameters), name), parameters
    return found


Loaded: TypeAlias = tuple[Instances, dict[str, Runs]]


def _with_seeds_apart(loaded: Mapping[Stored, Loaded]) -> dict[Stored, Loaded]:
    """Each seed brings fresh instances of a generated problem, and further repeats on a fixed one."""
    seeds = sorted({stored.manifest.key.seed for stored in loaded})
    if len(seeds) == 1:
        return dict(loaded)
    numbers = 1 + max(int(instances.number[-1]) for instances, _ in loaded.values())
    repeats = 1 + max(int(np.abs(own.repeat).max()) for _, runs in loaded.values() for own in runs.values())
    found = {}
    for stored, (instances, runs) in loaded.items():
        seed = stored.manifest.key.seed
        place = seeds.index(seed)
        if stored.manifest.origin.fixed:
            shifts = {label: np.where(own.repeat < 0, -1, 1) * place * repeats for label, own in runs.items()}
            runs = {label: replace(own, repeat=own.repeat + shifts[label]) for label, own in runs.items()}
        else:
            names = np.char.add(f"{seed}/", instances.name.astype(str))
            instances = replace(instances, number=instances.number + place * numbers, name=names)
            runs = {label: replace(own, instance=own.instance + place * numbers) for label, own in runs.items()}
        found[stored] = instances, runs
    return found


def _entrants(settings: Mapping[tuple[Stored, str], tuple[str, Identity]]) -> dict[str, Entrant]:
    seeds = defaultdict(set)
    for (stored, _), (name, _) in settings.items():
        seeds[name].add(stored.manifest.key.seed)
    return {name: Entrant(label, own, sorted(seeds[name])) for (_, label), (name, own) in settings.items()}


def _rows_among(pooled: Runs, own: Runs) -> np.ndarray:
    """Where one job's scored runs lie among those of its setting."""
    if pooled is own:
        return np.arange(np.count_nonzero(own.repeat >= 0))
    return np.searchsorted(pooled.places[pooled.repeat >= 0], own.places[own.repeat >= 0])


def _arena(
    group: str, experiments: Sequence[Stored], swept: Mapping[Stored, dict[str, str]], checkpoints: Sequence[int] | None
) -> Arena:
    manifest, settings = experiments[0].manifest, _settings(experiments)
    loaded = _with_seeds_apart({stored: stored.load(checkpoints) for stored in experiments})
    jobs = [(stored, settings[stored, a][0], runs[a]) for stored, (_, runs) in loaded.items() for a in sorted(runs)]
    parts = defaultdict(list)
    for _, name, own in jobs:
        parts[name].append(own)
    pooled = {name: Runs.concatenate(own).without_duplicates() for name, own in parts.items()}
    instances = Instances.union([own for own, _ in loaded.values()])
    dataset = manifest.key.describing(Dataset.of_runs(manifest.origin.problem, instances, pooled, manifest.key.target))
    following = (own[0] for (at, a), own in settings.items() if Records(at.folder, at.manifest).follows_budget(a))
    dataset = replace(dataset, follow_budget=frozenset(following))
    entries = [
        Entry(stored.folder.name, swept[stored], name, _rows_among(pooled[name], own)) for stored, name, own in jobs
    ]
    by_regret = manifest.key.experiment == Kind.CHARACTERIZE
    searched = frozenset(name for (stored, label), (name, _) in settings.items() if label in stored.manifest.searched)
    return Arena(group, dataset, manifest.key.budget, by_regret, _entrants(settings), entries, searched)


def _shared(stored: Stored, sizes_apart: bool) -> Identity:
    shared: Identity = {name: value for name, value in asdict(stored.manifest.key).items() if name != "seed"}
    request = stored.manifest.request
    return shared | {"functions": request.functions, "repeats": request.repeats} if sizes_apart else shared


def _group_name(stored: Stored, shared: Identity, keys: list[str], swept: dict[str, str]) -> str:
    """A digest means nothing to a reader, so the keys that the user swept stand in for it."""
    values = {key: _lookup(shared, key) for key in keys}
    plain = {key: value for key, value in values.items() if value is not None and key.split(".")[-1] not in _DIGESTS}
    if any(value is not None and key not in plain for key, value in values.items()):
        plain |= {k: v for k, v in swept.items() if k.startswith("problem")} or {
            "problem": stored.manifest.origin.problem
        }
    return " ".join(f"{key}={value}" for key, value in plain.items())


def arenas(
    experiments: Sequence[Stored], overrides: Mapping[Path, dict[str, str]], checkpoints: Sequence[int] | None = None
) -> list[Arena]:
    """`overrides` are those of a sweep's jobs, by folder. In a sweep, each size of experiment is an arena apart.

    With `checkpoints`, the runs are abridged to those.
    """
    given = {stored: overrides.get(stored.folder, {"folder": stored.folder.name}) for stored in experiments}
    keys = dict.fromkeys(key for each in given.values() for key in each)
    varied = [key for key in keys if len({each.get(key) for each in given.values()}) > 1]
    swept = {stored: {key: each.get(key, "") for key in varied} for stored, each in given.items()}
    groups = defaultdict(list)
    for stored in experiments:
        groups[json.dumps(_shared(stored, bool(overrides)), sort_keys=True)].append(stored)
    differing = _varying([json.loads(shared) for shared in groups])
    return [
        _arena(_group_name(members[0], json.loads(shared), differing, swept[members[0]]), members, swept, checkpoints)
        for shared, members in groups.items()
    ]
