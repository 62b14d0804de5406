"""From labels to a model folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TYPE_CHECKING

from masktrail.core import MasktrailError
from masktrail.core.extras import require
from masktrail.results import Output
from masktrail.train.data.sources import Sources
from masktrail.train.options import Options, Trained

if TYPE_CHECKING:
    from accelerate import Accelerator

KINDS = {"ht-vis": "ht_vis.task", "shape-motion": "shape_motion.task", "motion": "shape_motion.motion_task"}


def train(kind: str, sources: Sources, folder: str | Path, options: Options | None = None) -> Trained | None:
    """Train a model of one of `KINDS`. Of several processes, all but the first give None."""
    start, folder, options = perf_counter(), Path(folder), options or Options()
    if kind not in KINDS:
        raise MasktrailError(f"unknown model {kind!r}; choose {', '.join(KINDS)}")
    require("train", "accelerate", "tensorboard")
    import torch

    from masktrail.train.checkpoint import check_folder
    from masktrail.train.loop import Loop
    from masktrail.train.workshop import Workshop

    check_folder(folder, options)
    with ExitStack() as stack:
        accelerator = stack.enter_context(_accelerator(folder, options.device))
        if accelerator.is_main_process:
            stack.enter_context(Output(folder).locked())
        else:
            options = replace(options, progress=Options.progress, report=Options.report)
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="masktrail-")))
        torch.manual_seed(options.seed)
        # One process on each machine fills the caches of weights and masks for the others.
        with accelerator.local_main_process_first():
            prepare = import_module(f"masktrail.train.{KINDS[kind]}").prepare
            task = prepare(Workshop(sources, options, accelerator.device, scratch))
        trained = Loop(accelerator, task, folder, options, perf_counter() - start).run()
        return replace(trained, seconds=perf_counter() - start) if accelerator.is_main_process else None


@contextmanager
def _accelerator(folder: Path, device: str) -> Iterator["Accelerator"]:
    import torch
    from accelerate import Accelerator, DistributedDataParallelKwargs

    from masktrail.runtime.pytorch import has_fast_bfloat16, usable_device

    found = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    chosen = usable_device(str(found) if device == "auto" else device)
    accelerator = Accelerator(
        cpu=chosen.type == "cpu",
        mixed_precision="bf16" if has_fast_bfloat16(chosen) else "no",
        log_with="tensorboard",
        project_dir=folder,
        # A stage trains only some of a network's parts.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    try:
        yield accelerator
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()
        accelerator.free_memory()
