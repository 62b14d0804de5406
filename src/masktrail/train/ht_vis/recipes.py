"""How HT-VIS is taught."""

from dataclasses import dataclass

from masktrail.core.settings import choice, number
from masktrail.train.task import Recipe

DROPS = 8 / 12, 10 / 12
EPOCHS, QUICK_STEPS = 12, 3000


@dataclass(frozen=True)
class HtVisRecipe(Recipe):
    """The defaults are `quick`, for a few dozen labelled frames. `batch` counts frames."""

    crop: int = choice(256, 0, *(side for side in range(96, 2049, 32) if side != 256))
    """The side of the square crops. With 0, whole frames are shrunk to `longest_side`.

    At 64, P6 is one pixel, for which oneDNN's bfloat16 gradient is garbage.
    """
    pairs: float = number(0.5, 0, 1)
    """The share of a batch that is pairs of adjacent frames. The rest are their own predecessors."""
    view: str = choice("auto", "top-down", "upright")
    """Top-down pictures may be turned any way. `auto` takes objects that lie in all directions for such."""
    zoom: float = number(2.0, 1, 8)
    """The most by which a crop is enlarged or shrunk."""
    tilt: float = number(6.0, 0, 180)
    """The most degrees by which an upright picture is turned."""
    light: float = number(1.0, 0, 1.5)
    hue: float = number(25.0, 0, 180)
    copies: float = number(1.5, 0, 20)
    """How many more objects a crop gets on average, which move on their own."""


RECIPES = {
    "quick": HtVisRecipe(),
    "paper": HtVisRecipe(
        optimiser="sgd",
        rate=5e-4,
        trunk_rate=1.0,
        decay=1e-4,
        stepwise=True,
        batch=12,
        crop=0,
        pairs=1.0,
        view="upright",
        zoom=1.0,
        tilt=0.0,
        light=0.0,
        copies=0.0,
    ),
}
