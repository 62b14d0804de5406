"""Finding a pretrained model's files, in a folder or on the Hugging Face Hub."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from masktrail.core import MasktrailError
from masktrail.runtime import Key
from masktrail.runtime.exported import Export, find_export

CONFIG, WEIGHTS = "config.json", "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    """A `config.json` beside safetensors weights or an `export`. `name` is what the user called it."""

    name: str
    folder: Path
    config: dict[str, Any]
    export: Export | None = None

    @classmethod
    def find(cls, model: str | Path, *more_files: str) -> "Checkpoint":
        """From a folder or a Hub name. The network is used only for files that are not in the Hub's cache."""
        folder, export = Path(model), find_export(model)
        files = (CONFIG,) if export else (CONFIG, WEIGHTS, *more_files)
        if not folder.is_dir():
            for file in files:
                folder = _fetch(str(model), file).parent
        for file in files:
            if not (folder / file).is_file():
                raise MasktrailError(f"model {model} has no {file}")
        try:
            return cls(str(model), folder, dict(json.loads((folder / CONFIG).read_bytes())), export)
        except (TypeError, ValueError) as error:
            raise MasktrailError(f"{folder / CONFIG} is not a model's configuration: {error}") from error

    def key(self, *code: Path, variant: object = None) -> Key:
        """It changes with the checkpoint, the source in the folders `code` that runs it, and `variant`."""
        if self.export:
            return self.export
        weights = (self.folder / WEIGHTS).resolve()
        source = [path.read_bytes() for folder in code for path in sorted(folder.glob("*.py"))]
        file = str(weights), weights.stat().st_size, weights.stat().st_mtime_ns
        return repr((*file, self.config, source)) + ("" if variant is None else f" {variant}")

    def weights(self) -> dict[str, Any]:
        """The tensors by name."""
        self.refuse_export()
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        try:
            return load_file(self.folder / WEIGHTS)
        except SafetensorError as error:
            raise MasktrailError(f"model {self.name} does not load: {error}") from error

    def load(self, model_class: Any, **options: Any) -> Any:
        """The transformers model in float32, ready for inference. Every weight must be in the file."""
        self.refuse_export()
        import torch
        from safetensors import SafetensorError

        try:
            with _quiet_transformers():
                model, report = model_class.from_pretrained(
                    self.folder,
                    dtype=torch.float32,
                    use_safetensors=True,
                    output_loading_info=True,
                    **options,
                )
        except (OSError, RuntimeError, SafetensorError, ValueError) as error:
            raise MasktrailError(f"model {self.name} does not load: {str(error).splitlines()[0]}") from error
        if report["missing_keys"]:
            raise MasktrailError(f"model {self.name} lacks weights, such as {min(report['missing_keys'])}")
        return model.eval().requires_grad_(False)

    def refuse_export(self) -> None:
        """For work that needs the weights in torch."""
        if self.export:
            raise MasktrailError(f"model {self.name} is exported; this needs the model that it was made from")


def _fetch(name: str, file: str) -> Path:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    # The client logs each retry; a failure is reported below, once.
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except errors.HFValidationError as error:
        raise MasktrailError(f"unknown model {name!r}: it is neither a folder nor a Hub name") from error
    except errors.RemoteEntryNotFoundError as error:
        raise MasktrailError(f"model {name} has no {file}") from error
    except Exception as error:
        answer = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if answer is not None and answer.status_code in (401, 403, 404):
            message = (
                f"unknown model {name!r}: it is not a folder, and the Hugging Face Hub does not offer it"
            )
        elif isinstance(error, OSError) and error.errno:
            message = f"cannot store the weights of {name}: {error.strerror}"
        else:
            message = f"cannot download {name} from the Hugging Face Hub; check the network or give a folder"
        raise MasktrailError(message) from error
    finally:
        logger.setLevel(level)


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging as output

    verbosity, bars = output.get_verbosity(), output.is_progress_bar_enabled()
    output.set_verbosity_error()
    output.disable_progress_bar()
    try:
        yield
    finally:
        output.set_verbosity(verbosity)
        if bars:
            output.enable_progress_bar()
