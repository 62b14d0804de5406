"""Libraries that not every install has."""

from importlib.util import find_spec

from masktrail.core.errors import MasktrailError


def require(extra: str, *modules: str) -> None:
    """Refuse if any of `modules`, which the `extra` installs, is missing."""
    if missing := [module for module in modules if not find_spec(module)]:
        remedy = f'in masktrail\'s folder, pip install ".[{extra}]"'
        raise MasktrailError(f'this needs {missing[0]}, of the extra "{extra}": {remedy}')
