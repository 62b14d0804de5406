import pytest

from masktrail.core import Frame, Instance, MasktrailError
from masktrail.detect import Line, Tally, Zone


def totals(path, gate, drift=0):
    tally = Tally([gate], []) if isinstance(gate, Line) else Tally([], [gate])
    for index, (x, y) in enumerate(path):
        x += drift * index
        car = Instance(1, (x - 10, y - 10, x + 10, y + 10), label="car")
        tally.add(Frame(index, (car,), time=index / 10, camera=(1, 0, drift * index, 0, 1, 0)))
    [ways] = tally.counts.values()
    return {way: count["car"] for way, count in ways.items() if count}


GATE, YARD = Line((100, 0, 100, 100)), Zone((100, 0, 200, 100))


@pytest.mark.parametrize("drift", [0, 60])
@pytest.mark.parametrize(
    ("gate", "path", "expected"),
    [
        pytest.param(GATE, [(50, 50), (150, 50)], {"rightward": 1}, id="across"),
        pytest.param(Line((100, 100, 100, 0)), [(50, 50), (150, 50)], {"rightward": 1}, id="ends swapped"),
        pytest.param(Line((200, 40, 0, 60)), [(90, 90), (90, 10)], {"upward": 1}, id="level line"),
        pytest.param(GATE, [(50, 50), (150, 50), (50, 50)], {"rightward": 1, "leftward": 1}, id="and back"),
        pytest.param(GATE, [(50, 150), (150, 150), (150, 50)], {}, id="round the end"),
        pytest.param(GATE, [(98, 50), (102, 50)] * 5, {}, id="parked on it"),
        pytest.param(
            GATE, [(50, 50), *[(102, 50), (98, 50)] * 3, (150, 50)], {"rightward": 1}, id="trembling"
        ),
        pytest.param(
            YARD, [(50, 50), (150, 50), (250, 50)], {"visits": 1, "entered": 1, "left": 1}, id="through"
        ),
        pytest.param(YARD, [(150, 50), (160, 50)], {"visits": 1}, id="there from the start"),
        pytest.param(Zone((0, 0, 100, 0, 0, 100)), [(150, 90), (90, 90)], {}, id="beside a triangle"),
    ],
)
def test_counts_are_fixed_to_the_ground(gate, path, expected, drift):
    assert totals(path, gate, drift) == expected


@pytest.mark.parametrize(
    "make",
    [
        lambda: Line((1, 2, 3)),
        lambda: Line((5, 5, 5, 5)),
        lambda: Line((0, 0, float("nan"), 5)),
        lambda: Zone((0, 0, 10, 0)),
        lambda: Zone((0, 0, 5, 5, 9, 9)),
        lambda: Zone((0, 0, 5, 5, 9)),
        lambda: Tally([Line((0, 0, 9, 9), "gate")], [Zone((0, 0, 9, 9), "gate")]),
    ],
)
def test_shapes_that_count_nothing_are_refused(make):
    with pytest.raises(MasktrailError):
        make()
