"""The second paper's experiment: the three use cases, beside the usual figures."""

from itertools import combinations

import numpy as np

from gpu_walsh import stats
from gpu_walsh.experiments.curves import add_curves
from gpu_walsh.experiments.deadlines import add_deadlines
from gpu_walsh.experiments.plan import Questions
from gpu_walsh.experiments.summary import Entry, Summary, add, entry_of, outcomes_of, pair_verdicts
from gpu_walsh.stats.fits import LAWS
from gpu_walsh.study import Study

TOTAL_BUDGET = 1e9
_CURVE_POINTS = 120


def _give_up(label: str, outcomes: stats.Outcomes, total_budget: float) -> Entry:
    fits = [stats.fit_threshold(outcomes, law, total_budget=total_budget) for law in LAWS]
    curve = outcomes.curve
    result = stats.give_up(outcomes, total_budget=total_budget)
    marks = np.union1d(
        np.rint(np.geomspace(curve.times[0], curve.times[-1], _CURVE_POINTS)), [result.threshold or curve.times[-1]]
    )
    shown = np.searchsorted(curve.times, marks, "right").clip(1) - 1
    successes, costs = curve.totals()
    return {
        "algorithm": label,
        "total_budget": total_budget,
        **entry_of(result),
        "fits": [entry_of(fit) for fit in fits if fit],
        "curve": {
            "threshold": marks.tolist(),
            "solved_share": curve.distribution[shown].tolist(),
            "expected_solved": (successes[shown] / np.interp(marks, curve.times, costs) * total_budget).tolist(),
        },
    }


def _disagreements(found: Summary) -> list[Entry]:
    """The pairs that a use case puts in the other order from the mean (or from ERT, where runs failed)."""
    usual = {each["algorithm"]: each for each in found["effort"]}
    following_advice = {
        e["algorithm"]: "held_out_solved" if e["advised_threshold"] else "never_giving_up" for e in found["give_up"]
    }
    scores = {"give-up threshold": {e["algorithm"]: e[following_advice[e["algorithm"]]] for e in found["give_up"]}}
    for each in found["deadline"]:
        scores.setdefault(f"{each['requirement']} deadline", {})[each["algorithm"]] = each["probability"]
    wins = {(each["a"], each["b"]): each for each in found["win_rate"]}
    shown = {
        (each["a"], each["b"], f"{each['requirement']} deadline", each["better"])
        for each in found["deadline_pairs"]
        if each["better"]
    }
    shown |= {(*pair, "win rate", each["winner"]) for pair, each in wins.items() if each["winner"]}
    held_out = {each["algorithm"]: each[following_advice[each["algorithm"]] + "_interval"] for each in found["give_up"]}
    entries = []
    for a, b in combinations(usual, 2):
        if usual[a]["ert"] is None or usual[b]["ert"] is None or usual[a]["ert"] == usual[b]["ert"]:
            continue
        by_mean, other = (a, b) if usual[a]["ert"] < usual[b]["ert"] else (b, a)
        if (held_out[other][0] or 0) > (held_out[by_mean][1] or np.inf):
            shown.add((a, b, "give-up threshold", other))
        for use_case, score in ({"win rate": {a: wins[a, b]["wins"], b: wins[a, b]["losses"]}} | scores).items():
            if score.get(by_mean) is not None and (score.get(other) or 0) > score[by_mean]:
                entries.append(
                    {
                        "use_case": use_case,
                        "use_case_prefers": other,
                        "usual_figure": "mean" if usual[a]["mean"] and usual[b]["mean"] else "ERT",
                        "usual_figure_prefers": by_mean,
                        "beyond_noise": (a, b, use_case, other) in shown,
                    }
                )
    return entries


def compare(summary: Summary, study: Study, questions: Questions) -> None:
    outcomes = {label: outcomes_of(table) for label, table in study.tables.items()}
    total_budget = questions.total_budget or TOTAL_BUDGET
    found: Summary = {name: [] for name in ("deadline", "deadline_pairs", "one_instance", "skipped")}
    found["effort"] = [{"algorithm": label} | entry_of(stats.effort(each)) for label, each in outcomes.items()]
    found["win_rate"] = [entry_of(each) for each in stats.win_rates(outcomes)]
    found["give_up"] = [_give_up(label, each, total_budget) for label, each in outcomes.items()]
    if len(outcomes) == 1:
        found["skipped"].append({"use_case": "win rate", "reason": "it needs two algorithms"})
    if len(study.instances) == 1:
        tests = {
            (a, b): test
            for a, b in combinations(outcomes, 2)
            if (test := stats.first_on_one_instance(outcomes[a], outcomes[b]))
        }
        verdicts = pair_verdicts({pair: (share - 0.5, p) for pair, (share, p) in tests.items()})
        found["one_instance"] = [each | {"share": tests[each["a"], each["b"]][0]} for each in verdicts]
    add_deadlines(found, study, questions)
    add_curves(found, study)
    found["disagreements"] = _disagreements(found)
    for name, entries in found.items():
        add(summary, study, name, entries)
