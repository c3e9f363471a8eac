"""Writing a file, so that a refusal or an interruption leaves what was there."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from wickery.errors import WickeryError


def check_target(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse a file that could not be written, before the work starts."""
    if path.suffix.lower() not in suffixes:
        raise WickeryError(
            f"The suffix of {path} names no format that can be written here.",
            fix=f"End the name with one of {', '.join(suffixes)}.",
        )
    try:
        target = path.resolve()
        if target.is_dir():
            raise WickeryError(f"{path} is a folder.", fix="Give the name of a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise WickeryError(f"{path} is read-only.", fix="Choose another name.")
        probe = _beside(target)
        probe.touch()
        probe.unlink()
    except (OSError, ValueError, RuntimeError) as error:
        raise _unwritable(path, error) from None


def write(path: Path, content: bytes) -> None:
    target = path.resolve()  # so that a link keeps pointing at the figure
    draft = _beside(target)
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        if draft.exists():
            draft.unlink()


def _beside(target: Path) -> Path:
    return target.with_name(f".wickery-{os.urandom(8).hex()}")


def _unwritable(path: Path, error: Exception) -> WickeryError:
    return WickeryError(
        f"{path} cannot be written: {getattr(error, 'strerror', None) or error}.",
        fix="Choose a folder that exists and that you may write in.",
    )
