"""Finds, reads and writes files on any storage that Spark can reach."""

import gzip
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from candymill_spark.report import CANNOT_DO, Failure, say

# What `candymill run` takes from a folder, and what Spark writes into one.
DATASET_NAME = re.compile(r"(?i).*\.(ndjson|jsonl|json)(\.gz|\.zst)?|part-.*\.txt(\.gz)?")


def ending(name: str) -> str:
    return Path(name).suffix.lower()


def checked(name: str, status: Any) -> str:
    """Spark starts no task for an empty file, so the binary cannot object to an empty archive."""
    if status.getLen() == 0 and ending(name) in (".gz", ".zst"):
        raise Failure(f"cannot read {name}: the archive is empty", CANNOT_DO)
    return name


class Storage:
    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def at(self, name: str) -> tuple[Any, Any]:
        context: Any = self.spark.sparkContext
        path = context._jvm.org.apache.hadoop.fs.Path(name)
        return path.getFileSystem(context._jsc.hadoopConfiguration()), path

    def find_files(self, name: str) -> list[str]:
        system, path = self.at(name)
        if not system.exists(path):
            raise Failure(f"cannot read {name}: no such file or folder", CANNOT_DO)
        if system.getFileStatus(path).isDirectory():
            files = list(self.search(name))
            if not files:
                raise Failure(f"no .ndjson, .jsonl or .json file in {name}", CANNOT_DO)
            return files
        if path.getName().startswith(("_", ".")):
            raise Failure(f"rename {name}: Spark skips names that start with _ or .", CANNOT_DO)
        return [checked(name, system.getFileStatus(path))]

    def search(self, folder: str) -> Iterator[str]:
        system, path = self.at(folder)
        entries = {entry.getPath().getName(): entry for entry in system.listStatus(path)}
        for name in sorted(entries):
            child, is_folder = f"{folder.rstrip('/')}/{name}", entries[name].isDirectory()
            if name.startswith(".") or not (is_folder or DATASET_NAME.fullmatch(name)):
                continue
            if name.startswith("_"):
                say(f"warning: leaving out {child}: Spark skips names that start with _")
            else:
                yield from self.search(child) if is_folder else [checked(child, entries[name])]

    def read_file(self, index: int, name: str) -> DataFrame:
        reader = self.spark.read.options(ignoreCorruptFiles=False, ignoreMissingFiles=False)
        literal = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", name)
        # Spark takes a cut zstd archive for a shorter one, so the binary decodes those.
        if ending(name) == ".zst":
            rows, text = reader.load(literal, format="binaryFile"), sql.col("content")
        else:
            rows = reader.text(literal, lineSep="\n")
            text = sql.concat(sql.col("value").cast("binary"), sql.lit(b"\n"))
        start = sql.col("_metadata.file_block_start")
        return rows.select(sql.lit(index).alias("file"), start.alias("start"), text.alias("text"))

    def read_files(self, files: dict[int, str]) -> DataFrame:
        """A union of single files keeps their order, and never mixes two in a partition."""
        frames = [self.read_file(index, name) for index, name in files.items()]
        # In pairs, because Spark analyses the whole plan at each step.
        while len(frames) > 1:
            frames = [reduce(DataFrame.union, frames[i : i + 2]) for i in range(0, len(frames), 2)]
        return frames[0]

    def check_outputs(self, *names: str | None) -> None:
        seen = set()
        for name in filter(None, names):
            system, path = self.at(name)
            full_name = system.makeQualified(path).toString()
            if system.exists(path) or full_name in seen:
                raise Failure(f"{name} is taken; give each output a new path", CANNOT_DO)
            if ending(name) == ".zst":
                raise Failure(
                    f"cannot write {name}: Spark has no zstd for text; use .gz", CANNOT_DO
                )
            seen.add(full_name)

    def write_lines(self, rows: DataFrame, folder: str) -> None:
        try:
            rows.write.text(folder, compression="gzip" if ending(folder) == ".gz" else "none")
        except (PySparkException, Py4JJavaError):
            # Spark leaves the empty folder, which would block the next attempt.
            system, path = self.at(folder)
            with suppress(Py4JJavaError):
                system.delete(path, False)
            raise

    def write_file(self, content: bytes, name: str) -> None:
        system, path = self.at(name)
        file = system.create(path, False)
        file.write(gzip.compress(content) if ending(name) == ".gz" else content)
        file.close()

    def remove(self, name: str) -> None:
        system, path = self.at(name)
        system.delete(path, True)
