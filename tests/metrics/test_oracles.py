import json

import pytest


def flat(content, prefix=""):
    if not isinstance(content, dict):
        return {prefix: content}
    return {name: v for key, value in content.items() for name, v in flat(value, f"{prefix}/{key}").items()}


@pytest.mark.parametrize(("kind", "suffix"), [("vos", ""), ("vis", ".json"), ("mot", "")])
def test_every_figure_equals_the_official_tool(data, cli, tmp_path, kind, suffix):
    folder, scores = data / "oracles" / kind, tmp_path / "scores.json"
    result = cli(
        "eval", kind, "--gt", folder / f"gt{suffix}", "--pred", folder / f"pred{suffix}", "--json", scores
    )
    assert result.code == 0, result.err
    expected = flat(json.loads((folder / "expected.json").read_text()))
    assert flat(json.loads(scores.read_text())) == pytest.approx(expected, abs=1e-9)
