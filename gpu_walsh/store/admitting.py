"""Whether an experiment may add to a folder, as far as the manifest shows."""

from dataclasses import asdict, replace
from pathlib import Path

from gpu_walsh.store.claiming import refusal
from gpu_walsh.store.key import PYTHON, Key, changed_code, changed_parameters, code_in, differing_keys
from gpu_walsh.store.manifest import Manifest, Request
from gpu_walsh.store.memory import Applicant


def changed_keys(stored: Key, present: Key) -> list[str]:
    """The budget may differ, since a folder holds runs of several."""
    old, new = (asdict(replace(key, problem={}, budget=0)) for key in (stored, present))
    return differing_keys(old, new) + changed_parameters(stored.problem, present.problem, "problem.")


def _but_for_population(keys: list[str]) -> list[str]:
    return [key for key in keys if key.rpartition(".")[2] not in ("population", "elite")]


def _name_for(label: str, stored: Manifest, experiment: Applicant) -> str:
    """A search finds another population for another budget. Each such population has its runs apart."""
    identity = stored.identities.get(label)
    if identity is None or label not in stored.searched or label not in experiment.searched:
        return label
    changed = experiment.changes_to(label, identity)
    if any(key.endswith("population") for key in changed) and not _but_for_population(changed):
        return f"{label} (population={experiment.identities[label]['population']})"
    return label


def admitted(folder: Path, stored: Manifest, request: Request, experiment: Applicant) -> dict[str, str]:
    """The name under which each of its algorithms' runs lie. Raises an error if it is not to be let in."""
    changed = changed_keys(stored.key, experiment.key)
    changed += ["shard"] * (stored.request.shard != request.shard)
    changed += ["shards"] * (stored.request.shards != request.shards)
    if changed:
        raise refusal(folder, changed)
    names, known = {label: _name_for(label, stored, experiment) for label in experiment.identities}, stored.identities
    for label, name in names.items():
        if name in known and (keys := experiment.changes_to(label, known[name])):
            is_revised = any(key.endswith(".revision") for key in keys)
            evidence = "this version gives it other runs" if is_revised else f"it differs in {', '.join(keys[:6])}"
            raise experiment.stale(folder, label, evidence)
    return names


def refuse_other_algorithms(folder: Path, stored: Manifest, experiment: Applicant) -> None:
    """For a study's part that is not run now. Its labels must still mean the same, since an analysis joins them."""
    known = stored.identities
    for label in sorted(known.keys() & experiment.identities.keys()):
        old, new = known[label], experiment.identities[label]
        changed = experiment.changes_to(label, old)
        if code_in(old).get(PYTHON) == code_in(new).get(PYTHON):
            changed += changed_code(old, new)
        if new.get("population") == "auto":
            changed = _but_for_population(changed)
        if changed:
            raise experiment.stale(folder, label, f"it differs in {', '.join(changed[:6])}")
