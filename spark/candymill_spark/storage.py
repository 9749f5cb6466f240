"""Lists, reads and writes files on any storage that Spark can reach."""

import gzip
import re
from collections.abc import Generator
from contextlib import closing, suppress
from functools import reduce
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from candymill_spark.framing import can_split
from candymill_spark.report import BAD_RECORD, CANNOT_DO, Failure

GZIP, ZSTD = (".gz", ".gzip"), (".zst", ".zstd")
ARCHIVES = GZIP + ZSTD
# Spark holds a whole file in one Java array.
LARGEST_WHOLE_FILE = 2**31 - 1


def ending(name: str) -> str:
    return Path(name).suffix.lower()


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

    def entries(self, folder: str) -> list[tuple[str, bool]]:
        """Each name, and whether it is a folder's."""
        # Hadoop's listing would hide a link to nothing.
        if local := self.local(folder):
            return [(entry.name, entry.is_dir()) for entry in local.iterdir()]
        system, path = self.at(folder)
        return [(each.getPath().getName(), each.isDirectory()) for each in system.listStatus(path)]

    def check_file_name(self, name: str) -> None:
        if ":" in Path(name).name and self.local(name):
            raise Failure(f"rename {name}: Hadoop refuses a file name with a colon", CANNOT_DO)

    def check_input(self, name: str) -> None:
        system, path = self.at(name)
        if not system.exists(path):
            raise Failure(f"cannot read {name}: no such file or folder", CANNOT_DO)
        if path.getName().startswith(("_", ".")):
            raise Failure(f"rename {name}: Spark skips names that start with _ or .", CANNOT_DO)
        self.check_file_name(name)
        # Spark starts no task for an empty file, so the binary cannot object to an empty archive.
        if ending(name) in ARCHIVES and system.getFileStatus(path).getLen() == 0:
            raise Failure(f"cannot read {name}: the archive is empty", CANNOT_DO)

    def must_read_whole(self, name: str) -> bool:
        # Spark takes a cut zstd archive for a shorter one, so it decodes only its usual ending.
        if ending(name) in ARCHIVES:
            return not name.endswith(".gz")
        with closing(self.read_blocks(name)) as blocks:
            return not can_split(blocks)

    def read_blocks(self, name: str) -> Generator[bytes, None, None]:
        """The file as it is stored, on the driver."""
        system, path = self.at(name)
        with closing(system.open(path)) as file:
            yield from iter(lambda: file.readNBytes(1 << 16), b"")

    def read_file(self, index: int, name: str) -> DataFrame:
        reader = self.spark.read.options(ignoreCorruptFiles=False, ignoreMissingFiles=False)
        literal = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", name)
        if self.must_read_whole(name):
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
