#!/usr/bin/env python3
"""Measures `candymill` from file to file and prints the tables of docs/performance.md.

Each figure is the median of several turns, in which the commands being compared alternate.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

Board = list[list[int]]
Command = list[str | Path]
Speller = Callable[[int, Board], str]

WORKLOADS = json.loads((Path(__file__).parents[1] / "src/cli/measure/workloads.json").read_text())
WORKLOAD_BYTES = 200_000_000
SHAPES = [(3, 3), (9, 9), (17, 17), (64, 64), (1024, 1024), (3, 4096)]
LARGEST_VALUES = [9, 15, 2000, 2147483647]
SWEEP_CELLS = 9_000_000


def compact(number: int, board: Board) -> str:
    return json.dumps({"id": number, "board": board}, separators=(",", ":")) + "\n"


def with_gaps(number: int, board: Board) -> str:
    holes = random.Random(number)
    return compact(number, [[cell * (holes.random() > 0.2) for cell in row] for row in board])


def with_other_fields(number: int, board: Board) -> str:
    meta = {"level": number % 999, "score": 0.25, "tags": ["daily", "café"], "won": True}
    return json.dumps({"id": f"{number:024x}", "meta": meta, "board": board}) + "\n"


SPELLINGS: dict[str, Speller] = {
    "a fifth of the cells empty": with_gaps,
    "Python's spacing": lambda number, board: json.dumps({"id": number, "board": board}) + "\n",
    "loose spacing": lambda number, board: compact(number, board).replace(",", " , "),
    "CRLF": lambda number, board: compact(number, board).replace("\n", "\r\n"),
    "string id and nested fields first": with_other_fields,
}


class Bench:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.input, self.output = folder / "in.ndjson", folder / "out.ndjson"

    def generate(self, flags: str) -> bytes:
        return subprocess.check_output([self.binary, "generate", "-q", *flags.split()])

    def write_workload(self, flags: str) -> bytes:
        sample = self.generate(flags)
        text = sample * (WORKLOAD_BYTES // len(sample))
        self.input.write_bytes(text)
        return text

    def run(self, *flags: str, source: Path | None = None) -> Command:
        outputs: Command = ["-o", self.output, "--stats", self.folder / "stats.json"]
        return [self.binary, "run", "-q", source or self.input, *outputs, *flags]

    def seconds(self, command: Command) -> float:
        self.output.unlink(missing_ok=True)
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        started = time.perf_counter()
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        return time.perf_counter() - started

    def compare(self, first: Command, *others: Command, turns: int = 7) -> list[float]:
        """The first command's seconds, then each other's time as a multiple of the first's."""
        times = [[self.seconds(command) for command in (first, *others)] for _ in range(turns)]
        ratios = ([turn[i + 1] / turn[0] for turn in times] for i in range(len(others)))
        return [statistics.median(turn[0] for turn in times), *map(statistics.median, ratios)]

    def gain(self, text: bytes, cells: int) -> str:
        self.input.write_bytes(text * max(1, SWEEP_CELLS // cells))
        run = self.run("--max-record-bytes", "200000000")
        turns = 3 if cells < SWEEP_CELLS else 1
        return f"{self.compare(run, [*run, '--kernel', 'reference'], turns=turns)[1]:.1f}"


def table(header: list[str], rows: list[list[str]]) -> None:
    for cells in [header, ["---", *["---:"] * (len(header) - 1)], *rows]:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def workloads(bench: Bench) -> None:
    copy: Command = ["dd", f"if={bench.input}", f"of={bench.output}", "bs=256K"]
    rows = []
    for workload in WORKLOADS:
        name = "{name}: {description}".format(**workload)
        text = bench.write_workload(workload["generate"])
        seconds, dd = bench.compare(bench.run(), copy, turns=9)
        _, reference = bench.compare(bench.run(), bench.run("--kernel", "reference"), turns=1)
        boards = text.count(b"\n")
        rates = [f"{len(text) / seconds / 1e6:,.0f}", f"{boards / seconds:,.0f}"]
        rows.append([name, *rates, f"{1 / dd:.2f}", f"{reference:.0f}"])
    header = ["workload", "MB/s", "boards/s", "time ÷ `dd`", "× reference"]
    table(header, rows)


def watch(command: Command) -> tuple[dict[int, float], int]:
    """Each thread's CPU seconds by its id, and the peak memory in MiB, from Linux's /proc."""
    seconds, peak = {}, 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            # Threads can end while they are being read.
            with suppress(OSError, IndexError):
                for task in Path(f"/proc/{process.pid}/task").iterdir():
                    seconds[int(task.name)] = int((task / "schedstat").read_text().split()[0]) / 1e9
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0]) // 1024
            time.sleep(0.005)
    return seconds, peak


def cores(bench: Bench) -> None:
    """All CPU time over the busiest thread's, with far more threads than cores."""
    bench.write_workload("-n 100000")
    for ending in ("", ".gz", ".zst"):
        shard = bench.folder / f"shards{ending}" / f"0.ndjson{ending}"
        shard.parent.mkdir()
        bench.generate(f"-n 40000 -o {shard}")
        for number in range(1, 64):
            shutil.copy(shard, shard.with_name(f"{number}.ndjson{ending}"))
    out = bench.folder / "out"
    jobs: dict[str, Command] = {
        "one file to one file": [bench.input, "-o", bench.output],
        "one file to `/dev/null`": [bench.input, "-o", "/dev/null"],
        "one file to 64 parts": [bench.input, "-o", f"{out}/", "--parts", "64"],
        "64 plain shards": [bench.folder / "shards", "-o", f"{out}/"],
        "64 gzip shards": [bench.folder / "shards.gz", "-o", f"{out}/"],
        "64 zstd shards": [bench.folder / "shards.zst", "-o", f"{out}/"],
    }
    rows = []
    for name, job in jobs.items():
        run: Command = [bench.binary, "run", "-q", *job]
        _, one_core = bench.compare(run, ["taskset", "-c", "0", *run], turns=3)
        shutil.rmtree(out, ignore_errors=True)
        busy = watch([*run, "-j", "32"])[0].values()
        shutil.rmtree(out, ignore_errors=True)
        rows.append([name, f"{one_core:.2f}", f"{sum(busy) / max(busy):.0f}"])
    table(["job", "× one core", "cores it could feed"], rows)


def games(bench: Bench) -> None:
    rows = []
    levels = (Path(__file__).parents[1] / "data/levels.ndjson").read_text().splitlines()
    for level in ['{"id":"plain","rows":9,"cols":9,"colors":6,"moves":30}', *levels[1:4]]:
        bench.input.write_text(level)
        row = [json.loads(level)["id"]]
        for bot in ("random", "greedy"):
            play: Command = [bench.binary, "play", "-q", bench.input, "--bot", bot, "-n", "100000"]
            seconds = bench.compare([*play, "-o", bench.output], turns=3)[0]
            row.append(f"{json.loads(bench.output.read_text())['moves_made'] / seconds / 1e6:.1f}")
        rows.append(row)
    table(["level", "random", "greedy"], rows)

    bench.generate(f"-n 50000 --rounds 0 -o {bench.input}")
    swaps: Command = [bench.binary, "swaps", "-q", bench.input, "-o", bench.output]
    seconds, reference = bench.compare(swaps, [*swaps, "--kernel", "reference"], turns=3)
    print(f"swaps: {50000 / seconds:,.0f} boards/s, {reference:.0f} × reference\n")


def values(bench: Bench) -> None:
    rows, other = [], bench.folder / "other"
    for side in (9, 16):
        text = bench.write_workload(f"-n 10000 --rows {side} --cols {side}")
        other.write_bytes(text.replace(b",6,", b",-1,"))
        flagged = bench.run("--empty", "-1"), bench.run("--hole", "-1", source=other)
        _, *ratios = bench.compare(bench.run(), *flagged, turns=5)
        rows.append([f"{side}x{side}", *(f"{ratio:.1f}" for ratio in ratios)])
    table(["board", "`--empty -1`", "`--hole -1`"], rows)


def shapes(bench: Bench) -> None:
    rows = []
    for height, width in SHAPES:
        count = max(1, 300_000 // (height * width))
        shape = f"-n {count} --rows {height} --cols {width}"
        # Few colours make long cascades; the last column has hardly two cells alike.
        flags = [f"--colors 6 --max-value {value}" for value in LARGEST_VALUES] + ["--colors 65535"]
        gains = (bench.gain(bench.generate(f"{shape} {f}"), count * height * width) for f in flags)
        rows.append([f"{height}x{width}", *gains])
    table(["board", *map(str, LARGEST_VALUES), "all of 1-65535"], rows)


def spellings(bench: Bench) -> None:
    kinds = [(side, value) for side in (6, 50) for value in (9, 2000)]
    rows = [[name] for name in SPELLINGS]
    for side, value in kinds:
        flags = f"-n {300_000 // side**2} --rows {side} --cols {side} --max-value {value}"
        boards = [json.loads(line)["board"] for line in bench.generate(flags).splitlines()]
        for row, spell in zip(rows, SPELLINGS.values(), strict=True):
            text = "".join(spell(number, board) for number, board in enumerate(boards))
            row.append(bench.gain(text.encode(), len(boards) * side**2))
    table(["input", *(f"{side}x{side} to {value}" for side, value in kinds)], rows)


def scaling(bench: Bench) -> None:
    other, rows = bench.folder / "other", []

    def measure(name: str, source: Path) -> None:
        rows.append([name, f"{bench.compare(bench.run(), bench.run(source=source))[1]:.2f}"])

    vast = "-n 1 --rows 1000 --cols 1000 --colors 50 --rounds"
    bench.input.write_bytes(bench.generate(f"{vast} 0") * 20)
    other.write_bytes(bench.generate(f"{vast} 2000") * 20)
    measure("1000x1000 with 2,000 rounds ÷ with none", other)

    text = bench.generate("-n 1000000")
    bench.input.write_bytes(text)
    other.write_bytes(text * 10)
    measure("ten million 9x9 boards ÷ one million", other)
    peaks = [watch(bench.run(source=source))[1] for source in (other, bench.input)]
    rows.append(["the same for peak memory", "{} MiB ÷ {} MiB".format(*peaks)])

    parts, lines = bench.folder / "parts", text.splitlines(keepends=True)
    parts.mkdir()
    for part in range(10_000):
        (parts / f"{part:05}.ndjson").write_bytes(b"".join(lines[100 * part : 100 * part + 100]))
    measure("a million boards in 10,000 files ÷ in one", parts)

    for ending in ("zst", "gz"):
        archive = bench.folder / f"in.{ending}"
        bench.generate(f"-n 1000000 -o {archive}")
        measure(f"the same from a .{ending} file ÷ from a plain one", archive)
    table(["comparison", "ratio"], rows)


def main() -> None:
    makers = workloads, cores, scaling, values, shapes, spellings, games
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
