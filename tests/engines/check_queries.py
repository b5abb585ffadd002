"""Runs the queries of docs/export.md on real engines, and compares their answers with `stats`."""

import argparse
import contextlib
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

PROJECT = Path(__file__).resolve().parents[2]

Row = dict[str, Any]
Engine = Callable[[str], list[Row]]

# The title of each query, and the columns by which it groups.
QUERIES = {
    "Totals": [],
    "Tokens by month, harness and model": ["month", "harness", "model"],
    "Cost by month and harness": ["month", "harness"],
    "Failures by tool": ["tool"],
}


class Page:
    """The code on the page. Each block is known by the comment on its first line."""

    def __init__(self) -> None:
        text = (PROJECT / "docs/export.md").read_text()
        blocks = re.findall(r"^```(?:sql|python)\n(?:--|#) (.+?)\n(.*?)^```", text, re.M | re.S)
        if len(blocks) != len(re.findall(r"^```(?:sql|python)$", text, re.M)):
            sys.exit("docs/export.md has a block of code without a title")
        self.blocks: dict[str, str] = dict(blocks)
        self.unused = set(self.blocks)

    def code(self, title: str) -> str:
        self.unused.discard(title)
        return self.blocks[title]


@dataclass
class Sample:
    """Sessions to export: those in `home`, or those that `flags` select."""

    name: str
    binary: Path
    home: Path
    flags: tuple[str, ...] = ()

    def run(self, *arguments: str) -> Any:
        command = [str(self.binary), *arguments, *self.flags, "--json"]
        environment = {"HOME": str(self.home), "TZ": "UTC"}
        ran = subprocess.run(command, env=environment, capture_output=True, text=True)
        if ran.returncode != 0:
            sys.exit(f"{self.name}: {arguments[0]} exited with {ran.returncode}\n{ran.stderr}")
        return json.loads(ran.stdout)

    def stats(self, keys: list[str]) -> list[Row]:
        groups = self.run("stats", "--by", ",".join(keys))["groups"] if keys else None
        rows = [self.run("stats")["totals"]] if groups is None else groups
        return [flat(row) for row in rows]


def flat(row: Row) -> Row:
    """A row of `stats`, under the names that the queries use."""
    cents = round((row["cost"]["usd"] or 0) * 100)
    return {**row, **row["usage"], "cents": cents, "month": row.get("month") or "undated"}


def figures(rows: Iterable[Row], keys: list[str], names: list[str]) -> dict[object, int]:
    """Every figure above 0, by its group and its name."""
    cells = (((*(row[key] for key in keys), name), row[name]) for row in rows for name in names)
    return {place: int(figure) for place, figure in cells if figure}


def compare(what: str, answer: list[Row], truth: list[Row], keys: list[str]) -> int:
    """Exits unless the answer is the truth, and returns the number of figures in it."""
    if not answer:
        # Sessions that call no tool have no group of tools.
        if keys == ["tool"] and not any(row["tool_calls"] for row in truth):
            return 0
        sys.exit(f"{what}: no rows")
    names = [name for name in answer[0] if name not in keys]
    got, wanted = figures(answer, keys, names), figures(truth, keys, names)
    if got != wanted:
        wrong = (place for place in {*got, *wanted} if got.get(place) != wanted.get(place))
        lines = (f"  {place}: {got.get(place)}, not {wanted.get(place)}" for place in wrong)
        sys.exit("\n".join([f"{what} disagrees with stats:", *lines]))
    return len(got)


def open_duckdb() -> Engine:
    connection = duckdb.connect()

    def query(sql: str) -> list[Row]:
        result = connection.execute(sql)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    return query


def open_spark() -> Engine:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    builder = importlib.import_module("pyspark.sql").SparkSession.builder.master("local[2]")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
    }
    session = builder.config(map=settings).getOrCreate()
    return lambda sql: [row.asDict() for row in session.sql(sql).collect()]


def export(sample: Sample) -> None:
    """Makes the folders that the page names. The team's two overlap."""
    for folder in ["history", "team"]:
        shutil.rmtree(folder, ignore_errors=True)
    for folder in ["history", "history", "team/server"]:
        sample.run("export", "--output", folder)
    sample.run("export", "--output", "team/laptop", "--limit", "3", "--include-content")
    # As a killed export leaves it.
    Path("history/.harnesslens.tmp").write_text("PAR1")


def check(sample: Sample, page: Page, engines: dict[str, Engine]) -> int:
    export(sample)
    truths = {title: sample.stats(keys) for title, keys in QUERIES.items()}
    compared = 0
    for name, engine in engines.items():
        for views in [
            [f"{name}: one folder"],
            [f"{name}: a team's folders", "One row for each id"],
        ]:
            for view in views:
                engine(page.code(view))
            for title, keys in QUERIES.items():
                what = f"{sample.name}: {views[0]}: {title}"
                compared += compare(what, engine(page.code(title)), truths[title], keys)
            engine("DROP VIEW events")

    scope: dict[str, Any] = {}
    exec(page.code("pandas"), scope)
    answer = [{"harness": key, "output": n} for key, n in scope["output_by_harness"].items()]
    truth = sample.stats(["harness"])
    return compared + compare(f"{sample.name}: pandas", answer, truth, ["harness"])


def fixture_homes(scratch: Path) -> list[Path]:
    """The nth home has the nth scenario of every harness: one harness's scenarios share ids."""
    homes = set()
    for harness in sorted((PROJECT / "fixtures").iterdir()):
        for number, scenario in enumerate(sorted(harness.glob("*/home"))):
            home = scratch / f"fixtures-{number:02}"
            shutil.copytree(scenario, home, dirs_exist_ok=True)
            homes.add(home)
    return sorted(homes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--spark", action="store_true", help="also run Spark in local mode")
    arguments = parser.parse_args()
    binary, page = arguments.binary.resolve(), Page()

    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        engines = {"DuckDB": open_duckdb()} | ({"Spark": open_spark()} if arguments.spark else {})
        samples = [Sample("demo", binary, Path(scratch), ("--demo",))]
        samples += [Sample(home.name, binary, home) for home in fixture_homes(Path(scratch))]
        compared = sum(check(sample, page, engines) for sample in samples)

    unused = [title for title in page.unused if arguments.spark or not title.startswith("Spark")]
    if unused:
        sys.exit(f"docs/export.md has code that nothing runs: {unused}")
    names = ", ".join([*engines, "pandas"])
    print(f"{names}: {compared} figures from {len(samples)} exports agree with stats")


if __name__ == "__main__":
    main()
