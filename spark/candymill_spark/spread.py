"""Spreads work over tasks by count."""

from collections.abc import Callable, Iterable

from pyspark.sql import DataFrame, SparkSession

from candymill_spark.binary import ROWS, Batches, as_rows

# Gives blocks of lines for the items from the first number up to the second.
Work = Callable[[int, int], Iterable[bytes]]


def spread(spark: SparkSession, count: int, parts: int, work: Work) -> DataFrame:
    def task(batches: Batches) -> Batches:
        for part in (part for batch in batches for part in batch["id"].to_pylist()):
            first, end = (count * edge // parts for edge in (part, part + 1))
            yield from as_rows(work(first, end) if end > first else [])

    return spark.range(0, parts, 1, parts).mapInArrow(task, ROWS)
