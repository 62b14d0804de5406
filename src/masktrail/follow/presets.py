"""How much work the focus engine spends on an object."""

from dataclasses import dataclass, replace

from masktrail.core import MasktrailError


@dataclass(frozen=True)
class Preset:
    """A token covers 16x16 pixels of the model's input, so SAM 2.1's own 1024x1024 is 4096 tokens."""

    tokens: tuple[int, int]
    """The fewest and the most tokens in a window."""
    detail: float
    """The tokens for a window that is as wide as its object is thick. See `framing.window_at`."""
    margin: float = 0.15
    """The window's reach beyond the predicted box on each side, as a share of the root of the box's area."""
    token_pixels: float = 2.5
    """The fewest pixels of the frame across a token, which limits magnification."""
    stretch: float = 1.3
    """How far a window may be stretched towards a square."""
    pooled_background: bool = True
    """Whether memories are read in blocks of 2x2 tokens away from the object."""
    aided: bool = True
    """Whether to favour prompts in memory, masks on course and the user's way of outlining."""

    def for_prompt(self, is_mask: bool) -> "Preset":
        """A given mask states an outline to the pixel, which is worth magnifying. A box or a click does not,
        and where its mask is in doubt, magnifying makes the model follow texture in place of the object."""
        return self if is_mask else replace(self, token_pixels=2.5 * self.token_pixels)

    def for_crowd(self) -> "Preset":
        """The outline between two objects of a kind is hard to find, and needs both of them in sight."""
        return replace(self, detail=2 * self.detail, margin=self.margin + 0.2)

    def for_many(self) -> "Preset":
        """Small objects are magnified less. The logits still have about a cell for each pixel."""
        fewest = min(self.tokens[0], 256)
        return replace(self, tokens=(fewest, self.tokens[1]), token_pixels=max(self.token_pixels, 4.5))


DEFAULT_PRESET = "balanced"
PRESETS = {
    "fast": Preset(tokens=(256, 256), detail=1, margin=0.2),
    "balanced": Preset(tokens=(400, 1600), detail=300, margin=0.08),
    "best": Preset(tokens=(576, 3136), detail=560, margin=0.2, token_pixels=2, pooled_background=False),
}


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise MasktrailError(f"unknown preset {name!r}; choose {', '.join(PRESETS)}")
    return PRESETS[name]
