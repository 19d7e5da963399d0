"""What `kernbox serve --check` looks at beside the configuration's own text. It writes nothing."""

from __future__ import annotations

import os
from pathlib import Path

from kernbox.service import store, tables
from kernbox.service.config import Config, ConfigError


def check_files(config: Config) -> None:
    try:
        if config.service.store:
            store.check_format(Path(config.service.store))
            _check_writable(Path(config.service.store))
    except OSError as error:
        raise ConfigError(f"service.store: cannot use {config.service.store}: {error.strerror}") from None
    for name, dataset in config.datasets.items():
        try:
            with tables.open_without_waiting(dataset.path) as opened:
                if tables.format_of(opened, dataset.path) != "npy":
                    tables.convert(opened, dataset.file, None)
        except (OSError, ValueError) as error:
            raise ConfigError(f"datasets.{name}.path: {error}") from None


def _check_writable(folder: Path) -> None:
    """The service makes the folders that are missing, within the nearest that is there."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise ConfigError(f"service.store: cannot use {folder}: {nearest} is not a folder that this user can write to")
