"""Carrying a thing from frame to frame by its pattern of colours, without the model."""

import numpy as np
from numpy.typing import NDArray

from masktrail.follow.course import Course
from masktrail.follow.past import Shot
from masktrail.motion.affine import Matrix, compose, invert, move_points

_POINTS = 64
_COARSE, _FINE = (np.stack(np.meshgrid(*[np.linspace(-1, 1, n)] * 2), -1).reshape(-1, 2) for n in (9, 5))
_TURNS, _WARY_TURNS = (-0.2, -0.07, 0, 0.07, 0.2), (-0.04, 0, 0.04)
_COLOUR_SPREAD = 24
_MATCH, _STRICT_MATCH, _CONTRAST = 0.5, 0.72, 0.25
"""The share of points that must keep their colour, and by how much that must beat the ground around."""
_FOR_STRAYING, _FOR_TURNING = 0.1, 0.2
"""What a fit loses by lying at the end of the reach, and for each radian of turn."""


class Trace:
    """Moves a course, which was observed in `shot`, and corrects it wherever the thing's colours are found.

    Each point votes by itself, so the half of a thing that is not hidden can still hold it. `fit` is the
    share of them that were found in the last search, and `misses` counts the shots since that was enough.
    """

    def __init__(self, course: Course, shot: Shot) -> None:
        self.course, self._shot, self.misses, self.fit = course, shot, 0, 1.0
        self._colours = _colours_at(shot, course.points(_POINTS))

    def go_to(self, shot: Shot, reach: float | None, wary: bool = False) -> None:
        """Go to an earlier or later shot, and seek the thing within `reach` pixels of its course.

        A twin that lies on the thing fits fairly well too, so a `wary` trace asks for a closer fit, and
        turns little.
        """
        frames = abs(shot.picture.index - self._shot.picture.index)
        camera = compose(invert(shot.to_latest), self._shot.to_latest)
        self.course.advance(camera, frames if shot.step > self._shot.step else -frames)
        self._colours = self._colours * (self._shot.gain / shot.gain).astype(np.float32)
        self._shot = shot
        correction = self._match(self.course.points(_POINTS), reach, wary) if reach else None
        self.misses = self.misses + 1 if correction is None else 0
        if correction is not None:
            self.course.correct(correction, gently=wary)

    def _match(self, points: NDArray[np.float64], reach: float, wary: bool) -> Matrix | None:
        costs = _FOR_STRAYING * np.square(_COARSE).sum(1)
        rough = _COARSE[np.argmax(self._fits(points + reach * _COARSE[:, None]) - costs)]
        shifts, centre = rough + _FINE / 6, points.mean(0)
        angles = _WARY_TURNS if wary else _TURNS
        turns = [_turn_about(centre, angle) for angle in angles]
        fits = self._fits(np.array([move_points(turn, points) + reach * shifts[:, None] for turn in turns]))
        costs = _FOR_STRAYING * np.square(shifts).sum(1) + _FOR_TURNING * np.abs(angles)[:, None]
        turn, shift = np.unravel_index(np.argmax(fits - costs), fits.shape)
        ground = float(np.quantile(self._fits(points + 2 * np.ptp(points, axis=0) * _FINE[:, None]), 0.7))
        self.fit = float(fits[turn, shift])
        if self.fit < max(_STRICT_MATCH if wary else _MATCH, ground + _CONTRAST):
            return None
        return turns[turn] + np.column_stack([np.zeros((2, 2)), reach * shifts[shift]])

    def _fits(self, points: NDArray[np.float64]) -> NDArray[np.float32]:
        errors = _colours_at(self._shot, points) - self._colours
        inside = ((points >= 0) & (points < self._shot.picture.size[::-1])).all(-1)
        return (np.exp(np.einsum("...c,...c", errors, errors) / (-6 * _COLOUR_SPREAD**2)) * inside).mean(-1)


def _colours_at(shot: Shot, points: NDArray[np.float64]) -> NDArray[np.float32]:
    height, width = shot.picture.size
    x, y = (
        points[..., 0].clip(0, width - 1).astype(np.intp),
        points[..., 1].clip(0, height - 1).astype(np.intp),
    )
    return shot.picture.pixels[y, x].astype(np.float32)


def _turn_about(centre: NDArray[np.float64], angle: float) -> Matrix:
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.column_stack([turn, centre - turn @ centre])
