"""A Kalman filter for a point that moves at a nearly steady speed over the ground."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from masktrail.motion.affine import Matrix, move_points

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Kalman:
    """`mean` (2, 2) is the position in pixels and the velocity in pixels a second.

    Doubt is the same in every direction, so one `covariance` (2, 2) serves x and y however the camera turns.
    """

    mean: Floats
    covariance: Floats

    @classmethod
    def start(cls, position: Floats, position_error: float, speed_error: float) -> "Kalman":
        return cls(np.array([position, (0, 0)], float), np.diag([position_error, speed_error]) ** 2)

    @property
    def position(self) -> Floats:
        return self.mean[0]

    @property
    def speed(self) -> float:
        return float(np.hypot(*self.mean[1]))

    @property
    def variance(self) -> float:
        """Of the position along one axis."""
        return float(self.covariance[0, 0])

    def predicted(self, camera: Matrix, seconds: float, wander: float) -> "Kalman":
        """A while later, seen by a camera that has moved. The velocity strays by `wander` in one second."""
        mean = np.array([move_points(camera, self.mean[0]), camera[:, :2] @ self.mean[1]])
        onward = np.array([[1, seconds], [0, 1]])
        noise = wander**2 * np.array([[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]])
        return Kalman(onward @ mean, onward @ self.covariance @ onward.T + noise)

    def corrected(self, position: Floats, error: float) -> "Kalman":
        """After a measurement whose standard deviation is `error`."""
        gain = self.covariance[:, :1] / (self.variance + error**2)
        return Kalman(
            self.mean + gain * (position - self.position), self.covariance - gain * self.covariance[0]
        )
