"""Lists, reads and writes files on any storage that Spark can reach."""

import argparse
import gzip
import json
import os
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from candymill_spark.binary import call
from candymill_spark.report import BAD_RECORD, CANNOT_DO, Failure, Json, say

GZIP, ZSTD = (".gz", ".gzip"), (".zst", ".zstd")
ARCHIVES = GZIP + ZSTD
SKIPPED_BY_SPARK = ("_", ".")
# Spark holds a whole file in one Java array.
LARGEST_WHOLE_FILE = 2**31 - 1
ROWS = "value string"
Batches = Iterator[pa.RecordBatch]


def ending(name: str) -> str:
    return Path(name).suffix.lower()


def as_row(block: bytes) -> pa.RecordBatch:
    """A block is one row, and Spark's writer gives it back its last line end."""
    return pa.record_batch({"value": pa.array([block[:-1]], pa.string())})


def as_line(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def inode(file: Path) -> str | None:
    return f"{file.stat().st_dev}:{file.stat().st_ino}" if file.exists() else None


def entry(path: str, within: str, place: str, inode: str | None) -> Json:
    return {"path": path, "within": within, "place": place, "inode": inode, "is_folder": False}


class Storage:
    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def at(self, name: str) -> tuple[Any, Any]:
        if re.match(r"[^/:]*:(?!/)", name):
            raise Failure(f"write {name} as a full path: with a colon, it is a URL", CANNOT_DO)
        context: Any = self.spark.sparkContext
        path = context._jvm.org.apache.hadoop.fs.Path(name)
        return path.getFileSystem(context._jsc.hadoopConfiguration()), path

    def local(self, name: str) -> Path | None:
        system, path = self.at(name)
        uri = system.makeQualified(path).toUri()
        return Path(uri.getPath()) if uri.getScheme() == "file" else None

    def is_folder(self, name: str) -> bool:
        system, path = self.at(name)
        return bool(system.isDirectory(path))

    def place(self, name: str) -> str:
        """Gives a path in the one spelling that all of its spellings share."""
        if local := self.local(name):
            return os.path.realpath(local)
        system, path = self.at(name)
        return str(system.makeQualified(path).toString())

    def list_input(self, name: str) -> list[Json]:
        """Lists a file, or a folder and all that is in it, as `spark-search` wants them."""
        local, place = self.local(name), self.place(name)
        if self.is_folder(name):
            return list(self.walk(name, "", place, []))
        if local:
            # Twins are told by their own names, and not by those that their links lead to.
            place = f"{os.path.realpath(local.parent)}/{local.name}"
        return [entry(name, "", place, inode(local) if local else None)]

    def walk(self, folder: str, within: str, place: str, above: list[str]) -> Iterator[Json]:
        yield entry(folder, within, place, None) | {"is_folder": True, "is_loop": place in above}
        # The binary skips or refuses such a folder, whatever is in it.
        if place in above or Path(within).name.startswith(SKIPPED_BY_SPARK):
            return
        # Hadoop's listing would hide a link to nothing. Only local storage has links.
        if local := self.local(folder):
            children = [(each.name, each.is_dir(), inode(each)) for each in local.iterdir()]
        else:
            system, path = self.at(folder)
            listed = system.listStatus(path)
            children = [(each.getPath().getName(), each.isDirectory(), None) for each in listed]
        for name, is_folder, file in sorted(children):
            child, inner = f"{folder.rstrip('/')}/{name}", f"{within}/{name}".lstrip("/")
            if is_folder:
                yield from self.walk(child, inner, self.place(child), [*above, place])
            else:
                yield entry(child, inner, f"{place}/{name}", file)

    def check_paths(self, args: argparse.Namespace, binary: str) -> list[str]:
        """Gives the files to read. The binary judges the paths, as it does on one machine."""
        self.check_outputs(args.output, args.rejects, args.stats)
        if args.stats:
            self.check_file_name(args.stats)
        outputs = [
            {"path": name, "place": self.place(name), "is_folder": name != args.stats}
            for name in filter(None, (args.output, args.rejects, args.stats))
        ]
        listings = [self.list_input(name) for name in args.inputs]
        paths = {"exclude": args.exclude, "listings": listings, "outputs": outputs}
        request = json.dumps(paths, ensure_ascii=False).encode(errors="replace")
        reply = dict(call(binary, "spark-search", text=[request]))
        for file in reply["files"]:
            self.check_input(file)
        if "left_out" in reply:
            say(f"warning: {reply['left_out']}")
        return list(reply["files"])

    def check_file_name(self, name: str) -> None:
        if ":" in Path(name).name and self.local(name):
            raise Failure(f"rename {name}: Hadoop refuses a file name with a colon", CANNOT_DO)

    def check_input(self, name: str) -> None:
        system, path = self.at(name)
        if not system.exists(path):
            raise Failure(f"cannot read {name}: no such file or folder", CANNOT_DO)
        if path.getName().startswith(SKIPPED_BY_SPARK):
            raise Failure(f"rename {name}: Spark skips names that start with _ or .", CANNOT_DO)
        self.check_file_name(name)
        # Spark starts no task for an empty file, so the binary cannot object to an empty archive.
        if ending(name) in ARCHIVES and system.getFileStatus(path).getLen() == 0:
            raise Failure(f"cannot read {name}: the archive is empty", CANNOT_DO)

    def must_read_whole(self, name: str, binary: str) -> bool:
        # Spark takes a cut zstd archive for a shorter one, so it decodes only its usual ending.
        if ending(name) in ARCHIVES:
            return not name.endswith(".gz")
        with closing(self.read_blocks(name)) as blocks:
            return not dict(call(binary, "spark-can-split", text=blocks))["can_split"]

    def read_blocks(self, name: str) -> Generator[bytes, None, None]:
        """The file as it is stored, on the driver."""
        system, path = self.at(name)
        with closing(system.open(path)) as file:
            yield from iter(lambda: file.readNBytes(1 << 16), b"")

    def read_file(self, index: int, name: str, binary: str) -> DataFrame:
        reader = self.spark.read.options(ignoreCorruptFiles=False, ignoreMissingFiles=False)
        literal = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", name)
        is_whole = self.must_read_whole(name, binary)
        if is_whole:
            system, path = self.at(name)
            if system.getFileStatus(path).getLen() > LARGEST_WHOLE_FILE:
                raise Failure(
                    f"cannot read {name}: over 2 GB, a file must be plain or .gz, "
                    "with one whole record on each line, the first included",
                    CANNOT_DO,
                )
            rows, text = reader.load(literal, format="binaryFile"), sql.col("content")
        else:
            rows = reader.text(literal, lineSep="\n")
            text = sql.concat(sql.col("value").cast("binary"), sql.lit(b"\n"))
        start = sql.col("_metadata.file_block_start")
        is_split = sql.lit(not is_whole and ending(name) not in ARCHIVES)
        columns = {"file": sql.lit(index), "is_split": is_split, "start": start, "text": text}
        return rows.select(*(column.alias(title) for title, column in columns.items()))

    def read_files(self, files: dict[int, str], binary: str) -> DataFrame:
        """A union of single files keeps their order, and never mixes two in a partition."""
        frames = [self.read_file(index, name, binary) for index, name in files.items()]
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
            if ending(name) in ZSTD:
                raise Failure(
                    f"cannot write {name}: Spark has no zstd for text; use .gz", CANNOT_DO
                )
            seen.add(full_name)

    def write_lines(self, rows: DataFrame, folder: str) -> None:
        try:
            rows.write.text(folder, compression="gzip" if ending(folder) in GZIP else "none")
        except (PySparkException, Py4JJavaError):
            # Spark leaves the empty folder, which would block the next attempt.
            system, path = self.at(folder)
            with suppress(Py4JJavaError):
                system.delete(path, False)
            raise

    def write_file(self, content: bytes, name: str) -> None:
        system, path = self.at(name)
        file = system.create(path, False)
        file.write(gzip.compress(content) if ending(name) in GZIP else content)
        file.close()

    def refuse_all_bad(self, good: int, bad: int, output: str) -> None:
        if bad and not good:
            system, path = self.at(output)
            system.delete(path, True)
            raise Failure(f"every record is bad ({bad} in all)", BAD_RECORD)
