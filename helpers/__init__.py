"""The numerics, plots and explorers that the chapters of How SGD Converges share."""

from helpers.bound import first_small_step, moment_bound
from helpers.descent import kaczmarz, sample_runs, sgd
from helpers.examples import generic_start, random_matrix, random_problem
from helpers.explorers import explore
from helpers.fixed_step import noise_floor, stability_threshold
from helpers.inversion import adaptive_sgd, invert
from helpers.least_squares import LeastSquares
from helpers.moments import exact_moments, forecast
from helpers.plots import COLORS, clipped, figure, legend, shades, use_style
from helpers.precision import digits, observed_orders, to_mp
from helpers.schedules import ORDERINGS, log_steps, step_sizes, visit_order

__all__ = [
    "COLORS",
    "ORDERINGS",
    "LeastSquares",
    "adaptive_sgd",
    "clipped",
    "digits",
    "exact_moments",
    "explore",
    "figure",
    "first_small_step",
    "forecast",
    "generic_start",
    "invert",
    "kaczmarz",
    "legend",
    "log_steps",
    "moment_bound",
    "noise_floor",
    "observed_orders",
    "random_matrix",
    "random_problem",
    "sample_runs",
    "sgd",
    "shades",
    "stability_threshold",
    "step_sizes",
    "to_mp",
    "use_style",
    "visit_order",
]
