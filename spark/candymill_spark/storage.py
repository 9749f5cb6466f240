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
from candymill_spark.report import BAD_RECORD, CANNOT_DO, Failure, Json, eprint

GZIP, ZSTD = (".gz", ".gzip"), (".zst", ".zstd")
ARCHIVES = GZIP + ZSTD
SKIPPED_BY_SPARK = ("_", ".")
# Spark holds a whole file in one Java array.
MAX_WHOLE_FILE_BYTES = 2**31 - 1
ROW_SCHEMA = "value string"
Batches = Iterator[pa.RecordBatch]


def extension(name: str) -> str:
    return Path(name).suffix.lower()


def as_row(block: bytes) -> pa.RecordBatch:
    """Returns a block of lines as one row, without the last line end, which Spark's writer adds."""
    return pa.record_batch({"value": pa.array([block[:-1]], pa.string())})


def as_line(value: Json) -> bytes:
    """Returns `value` as one line of compact JSON."""
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def inode(file: Path) -> str | None:
    """Returns a key that all links to a local file share, or None if the file does not exist."""
    return f"{file.stat().st_dev}:{file.stat().st_ino}" if file.exists() else None


def listing_entry(path: str, within: str, place: str, inode: str | None) -> Json:
    """Returns one file's entry in a request to `spark-search`.

    `within` is its path inside the input folder, and `place` is its canonical path.
    """
    return {"path": path, "within": within, "place": place, "inode": inode, "is_folder": False}


class Storage:
    """Reaches local and remote files through the Hadoop file systems of a Spark session."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark

    def hadoop_path(self, name: str) -> tuple[Any, Any]:
        """Returns Hadoop's `FileSystem` and `Path` for a name."""
        if re.match(r"[^/:]*:(?!/)", name):
            raise Failure(f"write {name} as a full path: with a colon, it is a URL", CANNOT_DO)
        context: Any = self.spark.sparkContext
        path = context._jvm.org.apache.hadoop.fs.Path(name)
        return path.getFileSystem(context._jsc.hadoopConfiguration()), path

    def local_path(self, name: str) -> Path | None:
        """Returns the path on the local disk, or None if the name is on other storage."""
        system, path = self.hadoop_path(name)
        uri = system.makeQualified(path).toUri()
        return Path(uri.getPath()) if uri.getScheme() == "file" else None

    def is_folder(self, name: str) -> bool:
        system, path = self.hadoop_path(name)
        return bool(system.isDirectory(path))

    def canonical(self, name: str) -> str:
        """Returns the canonical form of a path, which all of its aliases share."""
        if local := self.local_path(name):
            return os.path.realpath(local)
        system, path = self.hadoop_path(name)
        return str(system.makeQualified(path).toString())

    def list_input(self, name: str) -> list[Json]:
        """Lists a file, or a folder and all that is in it, as `spark-search` wants them."""
        local, place = self.local_path(name), self.canonical(name)
        if self.is_folder(name):
            return list(self.walk(name, "", place, []))
        if local:
            # Compressed and plain copies of a file are told by their own names, so a link to a
            # file is not followed here.
            place = f"{os.path.realpath(local.parent)}/{local.name}"
        return [listing_entry(name, "", place, inode(local) if local else None)]

    def walk(self, folder: str, within: str, place: str, above: list[str]) -> Iterator[Json]:
        """Lists a folder recursively. `above` has its ancestors' canonical paths, to find loops."""
        yield listing_entry(folder, within, place, None) | {
            "is_folder": True,
            "is_loop": place in above,
        }
        # The binary skips or refuses such a folder, whatever is in it.
        if place in above or Path(within).name.startswith(SKIPPED_BY_SPARK):
            return
        # Hadoop's listing would hide a link to nothing. Only local storage has links.
        if local := self.local_path(folder):
            children = [(each.name, each.is_dir(), inode(each)) for each in local.iterdir()]
        else:
            system, path = self.hadoop_path(folder)
            listed = system.listStatus(path)
            children = [(each.getPath().getName(), each.isDirectory(), None) for each in listed]
        for name, is_folder, file in sorted(children):
            child, inner = f"{folder.rstrip('/')}/{name}", f"{within}/{name}".lstrip("/")
            if is_folder:
                yield from self.walk(child, inner, self.canonical(child), [*above, place])
            else:
                yield listing_entry(child, inner, f"{place}/{name}", file)

    def check_paths(self, args: argparse.Namespace, binary: str) -> list[str]:
        """Checks the inputs and outputs, and returns the files to read.

        The binary applies the rules that it has on one machine, and Spark's own limits are checked
        here.
        """
        self.check_outputs(args.output, args.rejects, args.stats)
        if args.stats:
            self.check_file_name(args.stats)
        outputs = [
            {"path": name, "place": self.canonical(name), "is_folder": name != args.stats}
            for name in filter(None, (args.output, args.rejects, args.stats))
        ]
        listings = [self.list_input(name) for name in args.inputs]
        paths = {"exclude": args.exclude, "listings": listings, "outputs": outputs}
        request = json.dumps(paths, ensure_ascii=False).encode(errors="replace")
        reply = dict(call(binary, "spark-search", text=[request]))
        for file in reply["files"]:
            self.check_input(file)
        if "left_out" in reply:
            eprint(f"warning: {reply['left_out']}")
        return list(reply["files"])

    def check_file_name(self, name: str) -> None:
        if ":" in Path(name).name and self.local_path(name):
            raise Failure(f"rename {name}: Hadoop refuses a file name with a colon", CANNOT_DO)

    def check_input(self, name: str) -> None:
        system, path = self.hadoop_path(name)
        if not system.exists(path):
            raise Failure(f"cannot read {name}: no such file or folder", CANNOT_DO)
        if path.getName().startswith(SKIPPED_BY_SPARK):
            raise Failure(f"rename {name}: Spark skips names that start with _ or .", CANNOT_DO)
        self.check_file_name(name)
        # Spark starts no task for an empty file, so the binary cannot object to an empty archive.
        if extension(name) in ARCHIVES and system.getFileStatus(path).getLen() == 0:
            raise Failure(f"cannot read {name}: the archive is empty", CANNOT_DO)

    def must_read_whole(self, name: str, binary: str) -> bool:
        """Returns whether one task must read the file as a whole, and not as lines of text."""
        # Spark takes a truncated zstd archive for a complete one, so it only decodes `.gz` files.
        if extension(name) in ARCHIVES:
            return not name.endswith(".gz")
        with closing(self.read_blocks(name)) as blocks:
            return not dict(call(binary, "spark-can-split", text=blocks))["can_split"]

    def read_blocks(self, name: str) -> Generator[bytes, None, None]:
        """Yields a file's bytes on the driver, without decompressing them."""
        system, path = self.hadoop_path(name)
        with closing(system.open(path)) as file:
            yield from iter(lambda: file.readNBytes(1 << 16), b"")

    def read_file(self, index: int, name: str, binary: str) -> DataFrame:
        """Returns a row for each line, or one row for a file that must be read whole.

        The columns are `file` (the `index`), `is_split`, `start` (the split's offset) and `text`.
        """
        reader = self.spark.read.options(ignoreCorruptFiles=False, ignoreMissingFiles=False)
        literal = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", name)
        is_whole = self.must_read_whole(name, binary)
        if is_whole:
            system, path = self.hadoop_path(name)
            if system.getFileStatus(path).getLen() > MAX_WHOLE_FILE_BYTES:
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
        is_split = sql.lit(not is_whole and extension(name) not in ARCHIVES)
        columns = {"file": sql.lit(index), "is_split": is_split, "start": start, "text": text}
        return rows.select(*(column.alias(title) for title, column in columns.items()))

    def read_files(self, files: dict[int, str], binary: str) -> DataFrame:
        """Returns the rows of all files. A union keeps their order, with one file a partition."""
        frames = [self.read_file(index, name, binary) for index, name in files.items()]
        # The frames are joined in pairs, because Spark analyses the whole plan at each union.
        while len(frames) > 1:
            frames = [reduce(DataFrame.union, frames[i : i + 2]) for i in range(0, len(frames), 2)]
        return frames[0]

    def check_outputs(self, *names: str | None) -> None:
        """Refuses an output that exists already, is named twice, or asks for zstd."""
        seen = set()
        for name in filter(None, names):
            system, path = self.hadoop_path(name)
            full_name = system.makeQualified(path).toString()
            if system.exists(path) or full_name in seen:
                raise Failure(f"{name} is taken; give each output a new path", CANNOT_DO)
            if extension(name) in ZSTD:
                raise Failure(
                    f"cannot write {name}: Spark has no zstd for text; use .gz", CANNOT_DO
                )
            seen.add(full_name)

    def write_lines(self, rows: DataFrame, folder: str) -> None:
        try:
            rows.write.text(folder, compression="gzip" if extension(folder) in GZIP else "none")
        except (PySparkException, Py4JJavaError):
            # Spark leaves the empty folder, which would block the next attempt.
            system, path = self.hadoop_path(folder)
            with suppress(Py4JJavaError):
                system.delete(path, False)
            raise

    def write_file(self, content: bytes, name: str) -> None:
        system, path = self.hadoop_path(name)
        file = system.create(path, False)
        file.write(gzip.compress(content) if extension(name) in GZIP else content)
        file.close()

    def refuse_all_bad(self, good: int, bad: int, output: str) -> None:
        """Removes the output and fails the job if there are records and all of them are bad."""
        if bad and not good:
            system, path = self.hadoop_path(output)
            system.delete(path, True)
            raise Failure(f"every record is bad ({bad} in all)", BAD_RECORD)
