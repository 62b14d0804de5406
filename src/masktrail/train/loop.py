"""The one training loop, on Accelerate."""

import math
from contextlib import closing
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from masktrail.core import MasktrailError
from masktrail.train.checkpoint import Keeper, Standing
from masktrail.train.options import Options, Trained
from masktrail.train.schedule import Feed, Schedule
from masktrail.train.task import Batch, Figures, Losses, Stage, Task

_SECONDS_BETWEEN_CHECKPOINTS = 15
_VALIDATIONS = 0.3, 0.6, 0.8, 0.9
"""The shares of a run after which it is validated, besides its end."""
_STEPS_BETWEEN_VALIDATIONS = 100
_STEPS_BETWEEN_LOGS = 10


class _Objective(nn.Module):
    """Accelerate adds mixed precision and the averaging of gradients to a module's forward pass."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, losses: Losses, batch: dict[str, Tensor], done: float) -> dict[str, Tensor]:
        return losses(self.network, batch, done)


class Loop:
    """`spent` is the seconds that getting the task ready took. They count against the time budget."""

    def __init__(
        self, accelerator: Accelerator, task: Task, folder: Path, options: Options, spent: float
    ) -> None:
        self._accelerator, self._task, self._folder, self._options = accelerator, task, folder, options
        for layer in task.network.modules():
            if isinstance(layer, nn.Conv2d) and min(layer.in_channels, *layer.kernel_size) > 1:
                layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
        task.network.to(accelerator.device)
        self._objective, self._optimiser = accelerator.prepare(_Objective(task.network), _optimiser(task))
        job = {"seed": options.seed, "processes": accelerator.num_processes}
        self._keeper = Keeper(folder, task, self._optimiser, job)
        self._standing = self._keeper.restore() if options.resume else Standing()
        budget = 60 * (options.minutes or math.inf)
        steps = options.steps if options.steps is not None else math.inf if options.minutes else task.steps
        self._schedule = Schedule(task.stages, steps, max(budget - self._agreed(spent), budget / 2))
        self._recent: list[Figures] = []
        self._has_saved = self._standing.step > 0

    def run(self) -> Trained:
        standing, schedule, accelerator = self._standing, self._schedule, self._accelerator
        accelerator.init_trackers("tensorboard")
        feed = Feed(schedule, self._options.seed, accelerator.process_index, accelerator.device.type == "cpu")
        start, next_save = perf_counter() - standing.seconds, standing.seconds
        with closing(feed):
            while (done := schedule.done(standing.step, standing.seconds)) < 1:
                if self._validation_is_due(done):
                    self._validate(done)
                if standing.seconds >= next_save and self._recent:
                    next_save = standing.seconds + max(_SECONDS_BETWEEN_CHECKPOINTS, 50 * self._save())
                stage, stage_done = schedule.stage_at(done)
                self._step(stage, stage_done, feed.take(standing.step, standing.seconds))
                standing.step, standing.seconds = standing.step + 1, self._agreed(perf_counter() - start)
                self._show(stage, done)
        if standing.validated_step < standing.step:
            self._validate(1)
        self._save()
        accelerator.wait_for_everyone()
        parameters = sum(weight.numel() for weight in self._task.network.parameters())
        return Trained(self._folder, standing.step, standing.seconds, parameters, standing.best)

    def _step(self, stage: Stage, done: float, batch: Batch) -> None:
        accelerator, rate = self._accelerator, stage.rate(done)
        tensors = {name: torch.from_numpy(value).to(accelerator.device) for name, value in batch.items()}
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["factor"]
        figures: Figures = {}
        for losses in stage.losses:
            terms = self._objective(losses, tensors, done)
            accelerator.backward(torch.stack(list(terms.values())).sum())
            norm = accelerator.clip_grad_norm_(self._objective.parameters(), self._task.recipe.clip)
            figures |= {name: value.item() for name, value in terms.items()}
            if not math.isfinite(self._agreed(float(norm) + sum(figures.values()))):
                kept = f"the last good checkpoint is kept in {self._folder}; " * self._has_saved
                raise MasktrailError(
                    f"the loss became NaN at step {self._standing.step + 1}; "
                    f"{kept}try a lower rate, as with --set rate={self._task.recipe.rate / 5:g}"
                )
            self._optimiser.step()
            self._optimiser.zero_grad()
        self._recent = [*(item for item in self._recent[-49:] if item.keys() == figures.keys()), figures]
        if self._standing.step % _STEPS_BETWEEN_LOGS == 0:
            logged = {f"{stage.name}/{name}": value for name, value in {**figures, "rate": rate}.items()}
            accelerator.log(logged, self._standing.step)

    def _show(self, stage: Stage, before: float) -> None:
        step = self._standing.step
        done = self._schedule.done(step, self._standing.seconds)
        self._options.progress("training", step, round(step / done))
        if int(10 * done) > int(10 * before):
            means = {name: float(np.mean([item[name] for item in self._recent])) for name in self._recent[-1]}
            self._options.report(f"step {step}, {stage.name} losses: {as_text(means)}")

    def _validation_is_due(self, done: float) -> bool:
        standing = self._standing
        passed = any(standing.validated_share < share <= done for share in _VALIDATIONS)
        return passed and standing.step >= standing.validated_step + _STEPS_BETWEEN_VALIDATIONS

    def _validate(self, done: float) -> None:
        """Keep the model if it is the best so far."""
        task, standing = self._task, self._standing
        standing.validated_step, standing.validated_share = standing.step, done
        if task.validate and self._accelerator.is_main_process and self._weights_are_finite():
            task.network.eval()
            figures, settings = task.validate()
            task.network.train()
            if next(iter(figures.values())) >= next(iter(standing.best.values()), -math.inf):
                standing.best = figures
                self._keeper.save_model(standing, settings)
            self._accelerator.log(
                {f"held out/{name}": value for name, value in figures.items()}, standing.step
            )
            self._options.report(f"step {standing.step}, held out: {as_text(figures)}")

    def _save(self) -> float:
        """Gives the seconds that it took. Until a validation ranks them, the latest weights are the model."""
        start = perf_counter()
        if self._accelerator.is_main_process and self._weights_are_finite():
            self._keeper.save_state(self._standing)
            self._has_saved = True
            if not self._standing.best:
                self._keeper.save_model(self._standing, self._task.settings)
        return perf_counter() - start

    def _weights_are_finite(self) -> bool:
        return all(value.isfinite().all() for value in self._task.network.state_dict().values())

    def _agreed(self, value: float) -> float:
        """The mean over all processes, so that they take the same decisions."""
        return float(self._accelerator.reduce(torch.tensor(value, device=self._accelerator.device), "mean"))


def as_text(figures: Figures) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in figures.items())


def _optimiser(task: Task) -> torch.optim.Optimizer:
    recipe = task.recipe
    pretrained = {weight for part in task.pretrained for weight in part.parameters()}
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for weight in task.network.parameters():
        if weight.requires_grad:
            kind = recipe.trunk_rate if weight in pretrained else 1.0, recipe.decay * (weight.ndim > 1)
            groups.setdefault(kind, []).append(weight)
    settings = [
        {"params": each, "factor": factor, "weight_decay": decay} for (factor, decay), each in groups.items()
    ]
    if recipe.optimiser == "sgd":
        return torch.optim.SGD(settings, momentum=0.9)
    return (torch.optim.AdamW if recipe.optimiser == "adamw" else torch.optim.Adam)(settings, fused=True)
