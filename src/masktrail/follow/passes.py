"""The forward and backward passes of a stored run. Either can be taken up where it stopped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from masktrail.core import Instance, Span
from masktrail.follow.memory import kept_prompts
from masktrail.follow.plan import Plan
from masktrail.follow.prompt import Prompt
from masktrail.follow.prompt_files import to_json
from masktrail.follow.session import FollowSession
from masktrail.models.sam2.network import RECENT_FRAMES
from masktrail.results import Output, Progress, Recorder, Summary
from masktrail.store import Run
from masktrail.video import Video


def record(
    session: FollowSession,
    video: Video,
    plan: Plan,
    output: Output,
    progress: Progress | None,
    both_ways: bool,
) -> Summary:
    """Follow the plan's objects into a run folder."""
    prompts = [to_json(prompt) for group in plan.prompts.values() for prompt in group]
    job = {"command": "follow", **session.choices, "prompts": prompts}
    with Recorder(output, video, plan.span, job, progress) as recorder:
        if not recorder.state.get("backwards"):
            with recorder.until_stopped():
                _forwards(session, video, plan, recorder)
            plan.warn_of_unreached(recorder.run.settings["state"]["frame"], video)
        if both_ways:
            _backwards(session, video, plan, recorder)
        return recorder.finish(session.runtime.description)


def _forwards(session: FollowSession, video: Video, plan: Plan, recorder: Recorder) -> None:
    session.reset()
    span = plan.span
    if state := recorder.state:
        done = range(span.start, state["frame"] + 1, span.step)
        if done[-1] + span.step not in span or done[-1] + span.step >= (video.length or 0):
            return
        recall(session, video, recorder.run, done, plan.shown_in(done))
        span = replace(span, start=done[-1] + span.step)
    for picture in video.pictures(span):
        recorder.add(picture, session.step(picture, plan.forwards(picture.index)), {"frame": picture.index})
        recorder.report("following", picture.index)


def _backwards(session: FollowSession, video: Video, plan: Plan, recorder: Recorder) -> None:
    """Take each late object from its first mask back to the first frame. Stored masks keep their pixels."""
    run, first, step = recorder.run, plan.span.start, plan.span.step
    late = {
        id_: start for id_, start in plan.starts.items() if start > first and run.frame(start) is not None
    }
    if not late:
        return
    session.reset()
    indices = range(max(late.values()), first - 1, -step)
    done = indices.index(recorder.state["frame"]) + 1 if recorder.state.get("backwards") else 0
    if done == len(indices):
        return
    recall(
        session, video, run, indices[:done], {id_: [at] for id_, at in late.items() if at in indices[:done]}
    )
    for picture in video.pictures_backwards(Span(first, indices[done] + 1, step)):
        stored = run.frame(picture.index)
        assert stored is not None
        starting = [
            Prompt(i.id, None, i.label, i.mask) for i in stored.instances if late.get(i.id) == stored.index
        ]
        kept = [item.mask for item in stored.instances if item.mask and late.get(item.id) != stored.index]
        found = session.step(picture, [*starting, *plan.backwards(stored.index)], taken=kept).instances
        added = tuple(item for item in found if late[item.id] > stored.index)
        frame = replace(stored, instances=stored.instances + added)
        recorder.add(picture, frame, {"frame": picture.index, "backwards": True})
        recorder.progress("following back", indices.index(picture.index) + 1, len(indices))


def recall(
    session: FollowSession, video: Video, run: Run, done: range, prompted: Mapping[int, Sequence[int]]
) -> None:
    """Rebuild what the session remembered after the frames `done`, from the masks stored for them."""
    wanted: dict[int, dict[int, bool]] = {index: {} for index in done[-1:]}
    for id_, frames in prompted.items():
        since = done[done.index(frames[-1]) + 1 :]
        seen = sorted((index for index in run.frames_with(id_) if index in since), key=done.index)
        for index in *kept_prompts(frames), *seen[-RECENT_FRAMES:]:
            wanted.setdefault(index, {})[id_] = index in frames
    for index in sorted(wanted, key=done.index):
        stored = run.frame(index)
        known: list[Instance] = [
            item for item in (stored.instances if stored else ()) if item.id in wanted[index]
        ]
        prompts = {id_ for id_, is_prompt in wanted[index].items() if is_prompt}
        session.recall(video.picture(index), known, prompts, gap=index - done.step not in wanted)
