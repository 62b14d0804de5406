import json
import os
import socket
import subprocess
import sys

import pytest

from masktrail.core import MasktrailError
from masktrail.models.hub import Checkpoint
from masktrail.models.sam2 import DEFAULT_MODEL, Sam2
from masktrail.runtime import open_runtime


def test_no_network_is_named_as_the_cause(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        command = [
            sys.executable,
            "-c",
            "import masktrail.cli as c; c.main()",
            "demo",
            "-o",
            tmp_path / "demo",
        ]
        environment = os.environ | hub | {"no_proxy": "127.0.0.1"}
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert "check the network" in line


@pytest.mark.parametrize(
    ("config", "message"),
    [(None, "does not load"), ({}, "is not a SAM 2.1"), ([1], "not a model's configuration")],
)
def test_a_damaged_model_folder_is_refused(tmp_path, config, message):
    config = Checkpoint.find(DEFAULT_MODEL).config if config is None else config
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(MasktrailError, match=message):
        Sam2(tmp_path, open_runtime("torch-cpu"))
