"""Starting Ray on this machine, or joining a cluster, without a word to anyone else."""

import logging
import os
import re
import socket
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import DEFAULT, patch

from masktrail.core import MasktrailError
from masktrail.core.extras import require

_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this holds on Linux too: Ray then listens on loopback alone, and does not ask the
    # route to a public address for the machine's own.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
# Only names and outcomes pass between processes. Ray would set aside a third of the memory.
_OBJECT_STORE_BYTES = 80 << 20
_PATIENCE_SECONDS = 5


@contextmanager
def kept_private() -> Iterator[None]:
    """A block in which Ray starts its nodes on loopback, and they contact nothing else."""
    with patch.dict(os.environ, _ENVIRONMENT):
        from ray._private import node, ray_constants

        # Even with the dashboard and usage reports off, the dashboard's process starts, and asks three
        # clouds' metadata addresses where it runs. Neither it nor the two monitors are needed here.
        # Should a later Ray rename any of these, this fails before anything has started.
        with (
            patch.multiple(
                node.Node, start_api_server=DEFAULT, start_monitor=DEFAULT, start_log_monitor=DEFAULT
            ),
            patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        ):
            yield


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Ray, as the program has it already, or at `address`, or else on this machine for this block alone."""
    require("batch", "ray")
    import ray

    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            with kept_private(), warnings.catch_warnings(action="ignore", category=FutureWarning):
                _join(address) if address else _start()
        yield


def _start() -> None:
    import ray

    ray.init(
        "local",
        include_dashboard=False,
        resources={"TPU": 0},  # On finding what looks like one, Ray would ask Google's metadata address.
        object_store_memory=_OBJECT_STORE_BYTES,
        logging_level=logging.ERROR,
        log_to_driver=False,
        # Ray would start a process for each core, which the workers could not use, and would have
        # workers yield to every other program.
        _system_config={"enable_worker_prestart": False, "worker_niceness": 0},
    )


def _join(address: str) -> None:
    import ray

    if address != "auto":
        match = re.fullmatch(r"\[?([\w.:-]+?)\]?:([0-9]{1,5})", address)
        if match is None or int(match[2]) > 65535:
            raise MasktrailError("a cluster's address is HOST:PORT, or auto")
        try:  # Ray itself would try for many minutes.
            socket.create_connection((match[1], int(match[2])), _PATIENCE_SECONDS).close()
        except OSError as error:
            raise MasktrailError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise MasktrailError(
            f"cannot join the Ray cluster at {address}; run this on one of its nodes ({cause})"
        ) from None
