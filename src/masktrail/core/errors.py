"""What masktrail tells its user when something is wrong."""


class MasktrailError(Exception):
    """A fault in the input or the surroundings. The message is one line that names the cause."""


class MasktrailWarning(UserWarning):
    """The job went on, but something was left out or changed. The message is one line that says what."""
