"""A batch from start to end."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from masktrail.batch.finding import Sources, find_videos
from masktrail.batch.outcome import Outcome
from masktrail.batch.places import namesakes, run_folders
from masktrail.batch.pool import Machines, run_tasks
from masktrail.batch.prompts import PromptFinder
from masktrail.batch.table import TABLE_FILE, check_replaceable, write_table
from masktrail.batch.task import Task, digest_of_model
from masktrail.batch.work import Detecting, Following, Work
from masktrail.core import MasktrailError, Span
from masktrail.detect import Line, Zone
from masktrail.follow import Prompt
from masktrail.results import Output
from masktrail.results.recorder import bytes_of
from masktrail.video.video import EVERY_FRAME

Report = Callable[[Outcome, int, int], None]
"""Is told each outcome as it comes, how many there are so far, and how many there will be."""

_HERE = Machines()


def follow_batch(
    videos: Sources,
    prompts: Iterable[Prompt] | str | Path | None,
    output: Output | str | Path,
    *,
    first: bool = False,
    frames: Span = EVERY_FRAME,
    machines: Machines = _HERE,
    report: Report | None = None,
    **options: Any,
) -> list[Outcome]:
    """Make a run for each video below `output`, and a table of all. `options` are `FollowSession`'s.

    `prompts` are the same for every video, or a file for all, or a folder with a file or folder named after
    each. With None, that is looked for beside each video. `first` uses only each object's first prompt.
    """
    path = Path(prompts) if isinstance(prompts, str | Path) else None
    if path and not path.exists():
        raise MasktrailError(f"{path} does not exist")
    shared = [] if prompts is None or isinstance(prompts, str | Path) else list(prompts)
    find = (lambda *_: path) if shared or (path and path.is_file()) else PromptFinder(path).find
    return _run(Following(frames, options, shared, first), videos, find, Output.of(output), machines, report)


def detect_batch(
    videos: Sources,
    output: Output | str | Path,
    *,
    frames: Span = EVERY_FRAME,
    lines: Sequence[Line] = (),
    zones: Sequence[Zone] = (),
    machines: Machines = _HERE,
    report: Report | None = None,
    **options: Any,
) -> list[Outcome]:
    """Make a run for each video below `output`, and a table of all. `options` are `DetectSession`'s."""
    work = Detecting(frames, options, lines, zones)
    return _run(work, videos, lambda *_: None, Output.of(output), machines, report)


def _run(
    work: Work,
    sources: Sources,
    find_prompts: Callable[[Path, Sequence[Path]], Path | None],
    output: Output,
    machines: Machines,
    report: Report | None,
) -> list[Outcome]:
    output, folder = replace(output, resume=not output.overwrite), Path(output.folder)
    videos = find_videos(sources, folder)
    outcomes: dict[Path, Outcome] = {}

    def note(outcome: Outcome) -> None:
        outcomes[outcome.video] = outcome
        if report:
            report(outcome, len(outcomes), len(videos))

    with output.locked():
        output.check_free()
        if output.run_file.exists():
            raise MasktrailError(f"{folder} is the run of one video; choose another folder")
        check_replaceable(folder / TABLE_FILE)
        weights = digest_of_model(work.options.get("model"))
        tasks, places = [], run_folders(videos, folder, output.overwrite)
        for video, place, group in zip(videos, places, namesakes(videos), strict=True):
            task = Task(work, video, replace(output, folder=place), weights)
            try:
                task = replace(task, prompts=find_prompts(video, group))
            except MasktrailError as error:
                note(task.failed(str(error)))
                continue
            if finished := task.finished():
                note(finished)
            else:
                tasks.append(task)
        if tasks:
            # The largest go first, so that no worker is left alone with a long one at the end.
            tasks.sort(key=lambda task: -(bytes_of(task.video) or 0))
            with closing(run_tasks(tasks, machines)) as stream:
                for outcome in stream:
                    note(_seen_from_here(outcome))
        ordered = [outcomes[video] for video in videos]
        write_table(ordered, folder / TABLE_FILE)
    return ordered


def _seen_from_here(outcome: Outcome) -> Outcome:
    # Listing the folder above makes a network disk forget that the run was not there before.
    above = outcome.folder.parent
    if outcome.status == "failed" or (above.is_dir() and outcome.folder in above.iterdir()):
        return outcome
    cause = f"its run is on a worker's own disk: every node needs the same {above}"
    return Outcome(outcome.video, outcome.folder, "failed", notes=(cause,))
