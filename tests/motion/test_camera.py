import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from masktrail.motion import CameraMotion, compose, invert, move_boxes, move_points

HEIGHT, WIDTH = 360, 640
CORNERS = np.array([[0, 0], [WIDTH, 0], [0, HEIGHT], [WIDTH, HEIGHT]])
STILL = np.eye(2, 3)


def texture(seed, grains=(5, 16, 60)):
    random = np.random.default_rng(seed)
    layers = [
        cv2.resize(
            random.random((HEIGHT // grain, WIDTH // grain)), (WIDTH, HEIGHT), None, 0, 0, cv2.INTER_CUBIC
        )
        for grain in grains
    ]
    return np.repeat((255 * np.mean(layers, 0).clip(0, 1)).astype(np.uint8)[..., None], 3, 2)


def turn(degrees=0.0, zoom=1.0, shift=(0, 0)):
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, zoom)
    matrix[:, 2] += shift
    return matrix


def seen(pixels, matrix):
    return cv2.warpAffine(pixels, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)


def error(found, true):
    return np.abs(move_points(found, CORNERS) - move_points(true, CORNERS)).max()


def estimate(*frames):
    camera = CameraMotion()
    return [camera.step(frame) for frame in frames][-1], camera.cut


GROUND = texture(0)


@settings(max_examples=15)
@given(st.floats(-3, 3), st.floats(0.96, 1.04), st.tuples(st.floats(-25, 25), st.floats(-25, 25)))
def test_finds_turn_zoom_and_shift(degrees, zoom, shift):
    true = turn(degrees, zoom, shift)
    found, cut = estimate(GROUND, seen(GROUND, true))
    assert error(found, true) < 0.7
    assert not cut


def pasted(background, patch, x):
    pixels = background.copy()
    pixels[100:260, x : x + 220] = patch[:160, :220]
    return pixels


def captioned(pixels):
    pixels = pixels.copy()
    pixels[:60] = pixels[-30:] = 0
    for y in (22, 50, HEIGHT - 8):
        cv2.putText(pixels, "ALT 120.5 m  SPD 4.2 m/s  GPS 14  BAT 87%", (5, y), 0, 0.8, (255, 255, 255), 2)
    return pixels


SKY = np.full_like(GROUND, 180)
PAN = turn(shift=(9, -4))


@pytest.mark.parametrize(
    ("frames", "true", "cut"),
    [
        pytest.param([GROUND], STILL, False, id="first frame"),
        pytest.param([SKY, SKY], STILL, False, id="blank sky"),
        pytest.param(
            [pasted(SKY, GROUND, 200), pasted(SKY, GROUND, 210)], STILL, False, id="object in the sky"
        ),
        pytest.param([texture(1, [4]), texture(2, [4])], STILL, False, id="waves"),
        pytest.param([captioned(GROUND), captioned(seen(GROUND, PAN))], PAN, False, id="status bars"),
        pytest.param(
            [pasted(GROUND, texture(3), 200), pasted(seen(GROUND, PAN), texture(3), 185)],
            PAN,
            False,
            id="large foreground",
        ),
        pytest.param([GROUND, texture(4)], STILL, True, id="cut"),
        pytest.param([GROUND, GROUND[:200]], STILL, True, id="new size"),
        pytest.param([GROUND[:1, :1]] * 2, STILL, False, id="one pixel"),
    ],
)
def test_awkward_scenes(frames, true, cut):
    found, found_cut = estimate(*frames)
    assert error(found, true) < 0.5
    assert found_cut == cut


def test_a_slow_drift_adds_up():
    camera, total = CameraMotion(), STILL
    for index in range(100):
        true = turn(0.02 * index, shift=(0.1 * index, 0))
        total = compose(camera.step(seen(GROUND, true)), total)
    assert error(total, true) < 1


def test_a_turn_is_followed_as_it_gathers_speed():
    angles = np.cumsum([0, 3, 6, 9, 12, 15, 18, 21])
    found, cut = estimate(*(seen(GROUND, turn(float(angle))) for angle in angles))
    assert error(found, turn(21)) < 2
    assert not cut


def test_boxes_turn_without_swelling():
    quarter = np.array([[0.0, -1, 100], [1, 0, 0]])
    assert move_boxes(quarter, [10, 20, 50, 30]).tolist() == [70, 10, 80, 50]
    x0, y0, x1, y1 = move_boxes(turn(45), [0, 0, 10, 10])
    assert (x1 - x0, y1 - y0) == pytest.approx((10, 10))
    assert np.allclose(compose(invert(quarter), quarter), STILL)


@pytest.mark.parametrize("degrees", [25, -70, 180])
def test_finds_a_sudden_spin(degrees):
    found, cut = estimate(GROUND, seen(GROUND, turn(degrees)))
    assert error(found, turn(degrees)) < 1.5
    assert not cut
