"""Finds a folder's datasets by the rules of `candymill run`."""

import os
import re
from collections.abc import Iterator

from candymill_spark.report import CANNOT_DO, Failure, say
from candymill_spark.storage import ARCHIVES, Storage, ending

# What `candymill run` takes from a folder, and what Spark writes into one.
DATASET_NAME = re.compile(r"(?is).*\.(ndjson|jsonl|json)|part-.*\.txt")

WARNINGS = {
    "other": "left out {path}: a folder gives its .ndjson, .jsonl and .json files, "
    "plain or with gzip or zstd; name any other file directly",
    "underscore": "left out {path}: Spark skips names that start with _",
    "unfinished": "skipped {path}: it holds an unfinished job's copies",
    "repeat": "skipped {path}: it is {first} again, through a link",
    "twin": "reading both {first} and {path}; if one is a copy, its records come out twice",
}


def unpacked(name: str) -> str:
    return name.rpartition(".")[0] if ending(name) in ARCHIVES else name


def find_files(storage: Storage, names: list[str]) -> list[str]:
    search = Search(storage)
    files = [file for name in names for file in search.files(name)]
    for kind, [(path, first), *others] in search.oddities.items():
        more = f" (and {len(others):,} more like it)" if others else ""
        say("warning: " + WARNINGS[kind].format(path=path + more, first=first))
    return files


class Search:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.oddities: dict[str, list[tuple[str, str]]] = {}

    def note(self, kind: str, path: str, first: str = "") -> None:
        self.oddities.setdefault(kind, []).append((path, first))

    def identity(self, name: str) -> object:
        """Only local storage has links."""
        if (local := self.storage.local(name)) is None:
            return name
        status = os.stat(local)
        return status.st_dev, status.st_ino

    def files(self, name: str) -> list[str]:
        if not self.storage.is_folder(name):
            self.storage.check_input(name)
            return [name]
        files = []
        by_identity: dict[object, str] = {}
        by_unpacked_name: dict[str, str] = {}
        for file in self.datasets(name, []):
            self.storage.check_input(file)
            if (first := by_identity.setdefault(self.identity(file), file)) != file:
                self.note("repeat", file, first)
                continue
            if (first := by_unpacked_name.setdefault(unpacked(file), file)) != file:
                self.note("twin", file, first)
            files.append(file)
        if not files:
            raise Failure(f"no .ndjson, .jsonl or .json file in {name}", CANNOT_DO)
        return files

    def datasets(self, folder: str, above: list[object]) -> Iterator[str]:
        if (identity := self.identity(folder)) in above:
            raise Failure(f"cannot read {folder}: it links to a folder above it", CANNOT_DO)
        for name, is_folder in sorted(self.storage.entries(folder)):
            child = f"{folder.rstrip('/')}/{name}"
            if name.startswith("."):
                continue
            if is_folder and name.lower() == "_temporary":
                self.note("unfinished", child)
            elif not is_folder and not DATASET_NAME.fullmatch(unpacked(name)):
                if not name.upper().startswith(("_", "README", "LICENSE")):
                    self.note("other", child)
            elif name.startswith("_"):
                self.note("underscore", child)
            elif is_folder:
                yield from self.datasets(child, [*above, identity])
            else:
                yield child
