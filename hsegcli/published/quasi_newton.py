"""The maximum of a smooth function of a few bounded variables, and its standard errors.

Importing scipy.optimize in its place would add a third to the time of either published fit.
"""

from collections.abc import Callable

import numpy as np

from hsegcli.data import Floats, Mask

type Objective = Callable[[Floats], tuple[float, Floats]]  # the value and its gradient

_LONGEST_STEP = 1.0
_HALVINGS = 20


class Climber:
    """BFGS within a box. It keeps its curvature, so a function that changes little between climbs costs a step."""

    def __init__(self, bounds: Floats, curvature: float, tolerance: float) -> None:
        self.lower, self.upper = bounds.T
        self.curvature = curvature * np.eye(len(bounds))
        self.tolerance = tolerance
        self.converged = False

    def climb(self, objective: Objective, point: Floats, steps: int = 200) -> Floats:
        """Never returns a lower point."""
        value, gradient = objective(point)
        for taken in range(steps + 1):
            step = self._newton_step(point, gradient)
            promised = float(step @ gradient) / 2
            self.converged = promised < self.tolerance
            if (taken and self.converged) or taken == steps or promised < 1e-12:
                break
            step /= max(np.abs(step).max() / _LONGEST_STEP, 1)
            for halving in range(_HALVINGS):
                trial = np.clip(point + step / 2**halving, self.lower, self.upper)
                trial_value, trial_gradient = objective(trial)
                if trial_value >= value:
                    break
            else:
                self.converged = True
                break
            self._learn(trial - point, gradient - trial_gradient)
            point, value, gradient = trial, trial_value, trial_gradient
        return point

    def inside(self, point: Floats) -> Mask:
        return (point > self.lower) & (point < self.upper)

    def _newton_step(self, point: Floats, gradient: Floats) -> Floats:
        free = np.where(gradient > 0, point < self.upper, point > self.lower)
        step = np.zeros(len(point))
        step[free] = np.linalg.solve(self.curvature[free][:, free], gradient[free])
        return step

    def _learn(self, step: Floats, fall: Floats) -> None:
        """Powell's damping keeps the curvature positive where the function is not concave."""
        expected = self.curvature @ step
        assumed, seen = step @ expected, step @ fall
        if assumed > 1e-14:
            weight = 1 if seen > 0.2 * assumed else 0.8 * assumed / (assumed - seen)
            fall = weight * fall + (1 - weight) * expected
            self.curvature += np.outer(fall, fall) / (step @ fall) - np.outer(expected, expected) / assumed
            self.curvature += 1e-9 * np.diag(np.diag(self.curvature) + 1)


def covariance(gradient: Callable[[Floats], Floats], point: Floats, free: Mask, step: float) -> Floats | None:
    """The inverse of the observed information of the `free` variables, with zeros for the rest.

    None where the log-likelihood is not concave.
    """
    here = gradient(point)
    information = np.array([here - gradient(point + shift) for shift in step * np.eye(len(point))[free]]) / step
    information = information.reshape(-1, len(point))[:, free]
    information = (information + information.T) / 2
    if not np.all(np.linalg.eigvalsh(information) > 1e-6):
        return None
    inverse = np.zeros((len(point), len(point)))
    inverse[np.ix_(free, free)] = np.linalg.inv(information)
    return inverse
