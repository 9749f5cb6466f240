"""Runs candymill across a Spark cluster. Submit this file with spark-submit."""

import argparse
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from py4j.protocol import Py4JJavaError
from pyspark import SparkFiles
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

import candymill_spark
from candymill_spark.partition import generate, play
from candymill_spark.report import CANNOT_DO, Failure, eprint, printable
from candymill_spark.run import run
from candymill_spark.storage import Storage

COMMANDS = {"run": run, "swaps": run, "play": play, "generate": generate}

# The flags that go to the binary as they are.
RECORD_FLAGS = "--prefix --replace-fields --max-record-bytes --kernel"
BOARD_FLAGS = f"--field --empty --hole --cols {RECORD_FLAGS}"
PASSED_ON = {
    "run": f"{BOARD_FLAGS} --output-field --bare --trace --settle-first --fingerprint",
    "swaps": BOARD_FLAGS,
    "play": f"--bot --effort --skill --seed --keep --log --explain {RECORD_FLAGS}",
    "generate": "--seed --rows --cols --colors --max-value --rounds --answers --fingerprint",
}
# The flags above that take no value.
SWITCHES = (
    "--bare",
    "--trace",
    "--settle-first",
    "--fingerprint",
    "--log",
    "--answers",
    "--explain",
    "--replace-fields",
)


class Parser(argparse.ArgumentParser):
    """An argument parser that escapes control characters in its error messages."""

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parse(arguments: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Returns the job's own settings, and the flags that it passes on to the binary."""

    def number(text: str) -> int:
        if not text.isdecimal():
            raise ValueError
        return int(text)

    parser = Parser(description=__doc__, allow_abbrev=False)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, flags in PASSED_ON.items():
        command = commands.add_parser(name, help=f"as `candymill {name}`", allow_abbrev=False)
        command.add_argument("--binary", help="candymill, built for the cluster (default: on PATH)")
        command.add_argument("-o", "--output", metavar="FOLDER", required=True)
        command.set_defaults(inputs=[], exclude=[], stats=None, rejects=None, skip_bad=False)
        if name == "generate":
            command.add_argument("-n", "--count", metavar="N", type=number, default=1000)
            command.add_argument("--start", metavar="N", type=number, default=0)
        else:
            command.add_argument("inputs", metavar="INPUT", nargs="+")
            command.add_argument("--exclude", metavar="GLOB", action="append", default=[])
            command.add_argument("--rejects", metavar="FOLDER")
            command.add_argument("--skip-bad", action="store_true")
        if name == "run":
            command.add_argument("--stats", metavar="FILE")
        if name == "play":
            command.add_argument("-n", "--games", metavar="N", type=number, default=1000)
        if name in ("play", "generate"):
            command.add_argument("--partitions", metavar="N", type=number)
        title = f"passed on to `candymill {name}`"
        passed_on = command.add_argument_group(title, argument_default=argparse.SUPPRESS)
        for flag in flags.split():
            if flag in SWITCHES:
                passed_on.add_argument(flag, dest=flag, action="store_const", const=[None])
            else:
                passed_on.add_argument(flag, dest=flag, metavar="VALUE", action="append")
    args = parser.parse_args(arguments)
    args.skip_bad |= args.rejects is not None
    passed = {flag: values for flag, values in vars(args).items() if flag.startswith("--")}
    given = [(flag, value) for flag, values in passed.items() for value in values]
    return args, [flag if value is None else f"{flag}={value}" for flag, value in given]


def ship(storage: Storage, binary: str) -> str:
    """Sends the binary and this package to the executors, and returns the binary's name there."""
    spark = storage.spark
    # Ship a copy, because addFile names a link after its target, and reads some names as URLs.
    if local := storage.local_path(binary):
        binary = str(shutil.copyfile(local, Path(SparkFiles.getRootDirectory(), "candymill")))
    spark.sparkContext.addFile(binary)
    root = Path(candymill_spark.__file__).parent.parent
    # Otherwise the package came in an archive, through --py-files.
    if root.is_dir():
        archive = Path(SparkFiles.getRootDirectory(), "candymill_spark")
        spark.sparkContext.addPyFile(shutil.make_archive(str(archive), "zip", root, archive.name))
    return Path(binary).name


def main(arguments: list[str]) -> int:
    """Runs the job, and returns its exit status."""
    args, flags = parse(arguments)
    binary = args.binary or shutil.which("candymill")
    if binary is None:
        eprint("error: candymill is not on PATH; name it with --binary")
        return CANNOT_DO
    try:
        with SparkSession.builder.appName(f"candymill {args.command}").getOrCreate() as spark:
            # Spark's usual chatter would bury the job's own messages.
            spark.sparkContext.setLogLevel("WARN")
            storage = Storage(spark)
            COMMANDS[args.command](storage, ship(storage, binary), flags, args)
    except (Failure, OSError, PySparkException, Py4JJavaError) as error:
        message, status = Failure.from_exception(error).args
        eprint(f"error: {message}")
        return int(status)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
