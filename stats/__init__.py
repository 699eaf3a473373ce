"""Pure functions from arrays to frozen results. They need NumPy and SciPy, and no device or compiler.

No result holds NaN: a figure that the data cannot give is None.
"""

from gpu_walsh.stats.characterization import Characterization, characterize, relative_bounds
from gpu_walsh.stats.costs import Cheaper, compare_ert
from gpu_walsh.stats.deadlines import (
    REQUIREMENTS,
    Likelier,
    Requirement,
    attainment,
    attainment_test,
    compare_attainment,
    preset_requirements,
    typical_effort,
)
from gpu_walsh.stats.effort import Effort, effort
from gpu_walsh.stats.fits import FittedThreshold, fit_threshold
from gpu_walsh.stats.growth import PowerLaw, power_law
from gpu_walsh.stats.intervals import Estimate, holm, proportion_estimate, quantile_estimate
from gpu_walsh.stats.means import mean_estimate
from gpu_walsh.stats.outcomes import Outcomes
from gpu_walsh.stats.paired import Difference, compare_paired, normalised_regret
from gpu_walsh.stats.permutation import Permutation, permutation_test
from gpu_walsh.stats.ranks import friedman_test, midranks, signed_rank_test
from gpu_walsh.stats.sequences import Settlement, settle
from gpu_walsh.stats.thresholds import GiveUp, give_up, resimulate
from gpu_walsh.stats.wins import WinRate, first_on_one_instance, first_on_these_instances, win_rate, win_rates

__all__ = [
    "REQUIREMENTS",
    "Characterization",
    "Cheaper",
    "Difference",
    "Effort",
    "Estimate",
    "FittedThreshold",
    "GiveUp",
    "Likelier",
    "Outcomes",
    "Permutation",
    "PowerLaw",
    "Requirement",
    "Settlement",
    "WinRate",
    "attainment",
    "attainment_test",
    "characterize",
    "compare_attainment",
    "compare_ert",
    "compare_paired",
    "effort",
    "first_on_one_instance",
    "first_on_these_instances",
    "fit_threshold",
    "friedman_test",
    "give_up",
    "holm",
    "mean_estimate",
    "midranks",
    "normalised_regret",
    "permutation_test",
    "power_law",
    "preset_requirements",
    "proportion_estimate",
    "quantile_estimate",
    "relative_bounds",
    "resimulate",
    "settle",
    "signed_rank_test",
    "typical_effort",
    "win_rate",
    "win_rates",
]
