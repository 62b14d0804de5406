"""Runs to edit, and what they hold."""

from follow import balls

from masktrail.core import Instance
from masktrail.edit.drawing import blank
from masktrail.store import Details, Step


def fill(editor, masks_of, indices=None, score=0.9):
    """Store `masks_of(index)`, by id, as a model's work."""
    with editor.run.writing(Step("Fill")):
        for index in editor.frames if indices is None else indices:
            editor.run.add_frame(blank(editor.video.picture(index)))
            for id_, mask in masks_of(index).items():
                editor.run.put_details(id_, Details("ball"))
                editor.run.put_instance(
                    index, id_, Instance(id_, mask.box, mask, score=score, model_labelled=True)
                )


def truth(index):
    return balls.rolling(index)[1]


def masks(editor, id_):
    """An object's masks by frame."""
    return {index: balls.masks_in(editor.frame(index))[id_] for index in editor.run.frames_with(id_)}


def content(editor):
    """All that an edit can change."""
    run = editor.run
    prompts = {index: run.prompts(index) for index in editor.frames}
    return list(run.frames()), editor.overview.tracks(), prompts, run.complete_regions, run.corrections()
