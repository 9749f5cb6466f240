#!/usr/bin/env python3
"""Measures `candymill` from file to file and prints the tables of docs/performance.md.

Each figure is the median of several turns, in which the commands being compared alternate.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

Command = list[str | Path]

ROOT = Path(__file__).parents[1]
WORKLOADS = json.loads((ROOT / "src/cli/measure/workloads.json").read_text())
# These boards just miss two fast paths: they do not fit in a tile, and colours have two digits.
AWKWARD = {
    "name": "awkward",
    "description": "17x17, 12 colours",
    "generate": "-n 6000 --rows 17 --cols 17 --colors 12",
}
WORKLOAD_BYTES = 200_000_000
BOTS = ["random", "greedy", "lookahead"]


class Bench:
    """Builds and times commands of the binary, whose files are in a scratch folder."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary
        self.folder = folder
        self.input = folder / "in.ndjson"
        self.output = folder / "out.ndjson"

    def generate(self, flags: str) -> bytes:
        return subprocess.check_output([self.binary, "generate", "-q", *flags.split()])

    def write_workload(self, flags: str) -> bytes:
        """Fills the input with copies of a generated sample, and returns its content."""
        sample = self.generate(flags)
        text = sample * (WORKLOAD_BYTES // len(sample))
        self.input.write_bytes(text)
        return text

    def run(self, *flags: str, source: Path | None = None) -> Command:
        """Returns a `candymill run` command, without starting it."""
        outputs: Command = ["-o", self.output, "--stats", self.folder / "stats.json"]
        return [self.binary, "run", "-q", source or self.input, *outputs, *flags]

    def seconds(self, command: Command) -> float:
        """Removes earlier outputs, runs `command`, and returns how long it took."""
        self.output.unlink(missing_ok=True)
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        started = time.perf_counter()
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        return time.perf_counter() - started

    def compare(self, first: Command, *others: Command, turns: int = 7) -> list[float]:
        """Returns the first command's seconds, then each other's time as a multiple of that."""
        times = [[self.seconds(command) for command in (first, *others)] for _ in range(turns)]
        ratios = ([turn[i + 1] / turn[0] for turn in times] for i in range(len(others)))
        return [statistics.median(turn[0] for turn in times), *map(statistics.median, ratios)]


def table(header: list[str], rows: list[list[str]]) -> None:
    """Prints a Markdown table."""
    for cells in [header, ["---", *["---:"] * (len(header) - 1)], *rows]:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def workloads(bench: Bench) -> None:
    """Times `run` on each workload, beside `dd` and the scalar reference."""
    copy: Command = ["dd", f"if={bench.input}", f"of={bench.output}", "bs=256K"]
    rows = []
    for workload in [*WORKLOADS, AWKWARD]:
        name = "{name}: {description}".format(**workload)
        text = bench.write_workload(workload["generate"])
        seconds, dd = bench.compare(bench.run(), copy, turns=9)
        _, reference = bench.compare(bench.run(), bench.run("--kernel", "reference"), turns=1)
        boards = text.count(b"\n")
        rates = [f"{len(text) / seconds / 1e6:,.0f}", f"{boards / seconds:,.0f}"]
        rows.append([name, *rates, f"{1 / dd:.2f}", f"{reference:.0f}"])
    header = ["workload", "MB/s", "boards/s", "time ÷ `dd`", "× reference"]
    table(header, rows)


def peak_mib(command: Command) -> int:
    """Runs `command`, and returns its peak memory in MiB, as Linux's /proc shows it."""
    peak = 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            # The process can end while it is being read.
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0]) // 1024
            time.sleep(0.005)
    return peak


def archives(bench: Bench) -> None:
    """Times `run` from archive to archive, beside `dd` on the plain text."""
    flags = "-n 1000000"
    bench.generate(f"{flags} -o {bench.input}")
    size = bench.input.stat().st_size
    copy: Command = ["dd", f"if={bench.input}", f"of={bench.output}", "bs=256K"]
    rows = []
    for name, ending in ("zstd", "zst"), ("gzip", "gz"):
        source, target = (bench.folder / f"{stem}.ndjson.{ending}" for stem in ("in", "out"))
        bench.generate(f"{flags} -o {source}")
        seconds, dd = bench.compare([bench.binary, "run", "-q", source, "-o", target], copy)
        rates = [f"{size / seconds / 1e6:,.0f}", f"{1e6 / seconds:,.0f}", f"{1 / dd:.1f}"]
        rows.append([f"{name} to {name}", *rates, f"{source.stat().st_size / size:.1%}"])
    table(["9x9 boards", "MB/s", "boards/s", "time ÷ `dd`", "size ÷ plain"], rows)


def cores(bench: Bench) -> None:
    """Measures how much faster each job is on all cores than on one."""
    bench.write_workload("-n 100000")
    for ending in ("", ".gz", ".zst"):
        shard = bench.folder / f"shards{ending}" / f"0.ndjson{ending}"
        shard.parent.mkdir()
        bench.generate(f"-n 40000 -o {shard}")
        for number in range(1, 64):
            shutil.copy(shard, shard.with_name(f"{number}.ndjson{ending}"))
        bench.generate(f"-n 1000000 -o {bench.folder}/whole.ndjson{ending}")
    out = bench.folder / "out"
    jobs: dict[str, Command] = {
        "one file to one file": [bench.input, "-o", bench.output],
        "one file to `/dev/null`": [bench.input, "-o", "/dev/null"],
        "one gzip file to `/dev/null`": [bench.folder / "whole.ndjson.gz", "-o", "/dev/null"],
        "one zstd file to `/dev/null`": [bench.folder / "whole.ndjson.zst", "-o", "/dev/null"],
        "one file to 64 parts": [bench.input, "-o", f"{out}/", "--parts", "64"],
        "64 plain shards": [bench.folder / "shards", "-o", f"{out}/"],
        "64 gzip shards": [bench.folder / "shards.gz", "-o", f"{out}/"],
        "64 zstd shards": [bench.folder / "shards.zst", "-o", f"{out}/"],
    }
    rows = []
    for name, job in jobs.items():
        run: Command = [bench.binary, "run", "-q", *job]
        _, one_core = bench.compare(run, ["taskset", "-c", "0", *run])
        rows.append([name, f"{one_core:.2f}"])
    table(["job", "× one core"], rows)


def games(bench: Bench) -> None:
    """Measures millions of moves a second for each bot and level, and the speed of `swaps`."""
    rows = []
    levels = (ROOT / "data/levels.ndjson").read_text().splitlines()
    plain = '{"id":"plain","rows":9,"cols":9,"colors":6,"moves":30}'
    for level in [plain, *levels[1:4], *levels[5:]]:
        bench.input.write_text(level)
        row = [json.loads(level)["id"]]
        for bot, count in zip(BOTS, ("100000", "100000", "1000"), strict=True):
            play: Command = [bench.binary, "play", "-q", bench.input, "--bot", bot, "-n", count]
            seconds = bench.compare([*play, "-o", bench.output], turns=9)[0]
            rate = json.loads(bench.output.read_text())["moves_made"] / seconds / 1e6
            row.append(f"{rate:.{1 if rate >= 1 else 3}f}")
        rows.append(row)
    table(["level", *BOTS], rows)

    bench.generate(f"-n 50000 --rounds 0 -o {bench.input}")
    swaps: Command = [bench.binary, "swaps", "-q", bench.input, "-o", bench.output]
    seconds, reference = bench.compare(swaps, [*swaps, "--kernel", "reference"], turns=9)
    print(f"swaps: {50000 / seconds:,.0f} boards/s, {reference:.0f} × reference\n")


def bots(bench: Bench) -> None:
    """Measures how soon each bot wins levels that `lookahead` was not tuned on."""
    bench.input.write_bytes(subprocess.check_output([ROOT / "scripts/random_levels.py", "2", "96"]))
    rows = []
    for flags in [*BOTS[:2], *(f"lookahead --effort {effort}" for effort in (1, 8, 32))]:
        play: Command = [bench.binary, "play", "-q", bench.input, "-n", "200", "--bot"]
        lines = subprocess.check_output([*play, *flags.split()], stderr=subprocess.DEVNULL)
        scores = [json.loads(line) for line in lines.splitlines()]
        games = sum(score["games"] for score in scores)
        wins = [sum(sum(it["wins_by_move"][:limit]) for it in scores) for limit in (15, 30, 100)]
        rows.append([f"`{flags}`", *(f"{count / games:.1%}" for count in wins)])
    table(["bot", "won in 15 moves", "in 30", "in 100"], rows)


def forms(bench: Bench) -> None:
    """Times the same boards in other formats, each as a multiple of the plain file's time."""
    text = bench.generate("-n 300000")
    bench.input.write_bytes(text)
    other = bench.folder / "other"
    rows = []

    def measure(name: str, source: Path, *flags: str) -> None:
        ratio = bench.compare(bench.run(), bench.run(*flags, source=source), turns=5)[1]
        rows.append([name, f"{ratio:.1f}"])

    measure("`--empty -1`", bench.input, "--empty=-1")
    other.write_bytes(text.replace(b",6,", b",-1,"))
    measure("`--hole -1`, with most cells of one colour as holes", other, "--hole=-1")
    for name, pattern, replacement in [
        ("Python's spacing", rb"([,:])", rb"\1 "),
        ("cells written `3.0`", rb"(?<=[\[,])(\d)", rb"\1.0"),
        ('cells written `"3"`', rb"(?<=[\[,])(\d)", rb'"\1"'),
        ("the board inside a string", rb"(\[\[.*\]\])", rb'"\1"'),
    ]:
        other.write_bytes(re.sub(pattern, replacement, text))
        measure(name, other)
    for ending in ("zst", "gz"):
        archive = bench.folder / f"in.{ending}"
        bench.generate(f"-n 300000 -o {archive}")
        measure(f"from a .{ending} file", archive)
    parts = bench.folder / "parts"
    parts.mkdir()
    lines = text.splitlines(keepends=True)
    for first in range(0, len(lines), 100):
        (parts / f"{first:06}.ndjson").write_bytes(b"".join(lines[first : first + 100]))
    measure("from files of 100 boards", parts)
    table(["9x9 boards", "time ÷ plain"], rows)


def memory(bench: Bench) -> None:
    """Measures the peak memory of `run` for two sizes of input and two numbers of threads."""
    text = bench.generate("-n 1000000")
    rows = []
    for millions in (1, 10):
        bench.input.write_bytes(text * millions)
        peaks = [peak_mib(bench.run("-j", threads)) for threads in ("2", "32")]
        rows.append([f"{millions} million", *(f"{peak} MiB" for peak in peaks)])
    table(["9x9 boards", "`-j 2`", "`-j 32`"], rows)


def small_shards(bench: Bench) -> None:
    """Times runs on many tiny files, once each. They are on the disk, which takes the time."""
    with tempfile.TemporaryDirectory() as name:
        source = Path(name, "in")
        source.mkdir()
        for number, line in enumerate(bench.generate("-n 20000").splitlines(keepends=True)):
            (source / f"{number:05}.ndjson").write_bytes(line)
        run: Command = [bench.binary, "run", "-q", source, "-o", f"{name}/out/"]
        steps: dict[str, Command] = {
            "`cp -r`": ["cp", "-r", source, f"{name}/copy"],
            "`run`": run,
            "`run --resume`, replacing them all": [*run, "--resume"],
            "`run --resume`, finding them all done": [*run, "--resume"],
        }
        rows = [[step, f"{bench.seconds(command):.1f} s"] for step, command in steps.items()]
    table(["20,000 files of one line", "time"], rows)


def generating(bench: Bench) -> None:
    """Measures the speed of `generate` for several sizes and depths."""
    rows = []
    for side, colors, rounds, count in [
        (9, 6, None, 3_000_000),
        (9, 6, 0, 2_000_000),
        (9, 6, 5, 20_000),
        (9, 6, 12, 3000),
        (9, 6, 20, 2000),
        (9, 6, 25, 300),
        (9, 3, 10, 2000),
        (50, 6, 100, 200),
        (50, 6, 300, 10),
        (50, 50, 400, 50),
        (1000, 50, 2000, 2),
    ]:
        flags = f"-q -o /dev/null -n {count} --rows {side} --cols {side} --colors {colors}"
        if rounds is not None:
            flags += f" --rounds {rounds}"
        rate = count / bench.compare([bench.binary, "generate", *flags.split()], turns=3)[0]
        depth = "any" if rounds is None else f"{rounds:,}"
        rows.append([f"{side}x{side}", str(colors), depth, f"{float(f'{rate:.2g}'):,.7g}"])
    table(["board", "colours", "rounds", "boards/s"], rows)


def tasks(bench: Bench) -> None:
    """Measures the speed and the peak memory of `tasks`, once for each set."""
    rows = []
    sets = ["-n 10000", "-n 1000000", "-n 200000 --rows 4-10 --cols 4-10 --rounds 1-15"]
    for number, flags in enumerate(sets):
        folder = bench.folder / f"set-{number}"
        started = time.perf_counter()
        peak = peak_mib([bench.binary, "tasks", "-q", *flags.split(), "-o", folder])
        seconds = time.perf_counter() - started
        size = sum(path.stat().st_size for path in folder.iterdir())
        rows.append([f"`{flags}`", f"{seconds:.1f} s", f"{size / 1e6:,.0f} MB", f"{peak} MiB"])
    table(["flags", "time", "Parquet", "peak memory"], rows)


def main() -> None:
    makers = [workloads, archives, forms, cores, memory, small_shards]
    makers += [generating, tasks, games, bots]
    tables = {make.__name__: make for make in makers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", choices=tables, action="append", help="print just this table")
    args = parser.parse_args()
    in_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    for name in args.only or tables:
        with tempfile.TemporaryDirectory(dir=in_memory) as folder:
            tables[name](Bench(args.binary.resolve(), Path(folder)))


if __name__ == "__main__":
    main()
