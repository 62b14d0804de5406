"""Follow prompted objects through a video. docs/follow.md is the manual."""

from masktrail.follow.job import follow_frames, follow_to_run
from masktrail.follow.prompt import Prompt
from masktrail.follow.prompt_files import read_mask_prompts, read_prompts, stored_prompts
from masktrail.follow.session import FollowSession
from masktrail.follow.split import follow_split, is_split

__all__ = [
    "FollowSession",
    "Prompt",
    "follow_frames",
    "follow_split",
    "follow_to_run",
    "is_split",
    "read_mask_prompts",
    "read_prompts",
    "stored_prompts",
]
