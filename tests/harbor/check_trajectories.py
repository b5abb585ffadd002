"""Checks trajectories with Harbor's own code. Usage: check_trajectories.py BINARY"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harbor.models.trajectories import Trajectory
from harbor_atif2otel import convert_trajectory, validate_trajectory
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

PROJECT = Path(__file__).parents[2]
FIXTURES = PROJECT / "fixtures"


def run(*arguments):
    environment = {"HOME": str(Path.cwd())}
    command = [sys.argv[1], *arguments]
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout


def check_every_fixture():
    for file in FIXTURES.glob("atif/*/runs/**/*.json"):
        Trajectory.model_validate_json(file.read_bytes())
    inputs = [*FIXTURES.glob("*/*/home"), *FIXTURES.glob("atif/*"), *FIXTURES.glob("streams/*")]
    checked = 0
    for number, folder in enumerate(inputs):
        if folder.parts[-3] == "example":
            continue
        for flags in [[], ["--include-content"]]:
            run("export", "--atif", f"{number}-{len(flags)}", folder, *flags)
            for file in Path(f"{number}-{len(flags)}").iterdir():
                Trajectory.model_validate_json(file.read_bytes())
                trajectory = json.loads(file.read_bytes())
                assert validate_trajectory(trajectory) == [], (folder, file)
                assert convert_trajectory(trajectory).scope_spans[0].spans, (folder, file)
                checked += 1
    assert checked > len(inputs)
    print(f"{checked} trajectories are valid, and convert to spans.")


def check_the_manuals_route():
    Path("trajectory.json").write_bytes(run("show", "0bc06811", "--demo", "--format", "atif"))
    page = (PROJECT / "docs/harnesses/atif.md").read_text()
    [code] = re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)
    subprocess.run([sys.executable, "-c", code], check=True)

    request = ExportTraceServiceRequest.FromString(Path("traces.pb").read_bytes())
    output = 0
    for span in request.resource_spans[0].scope_spans[0].spans:
        values = {attribute.key: attribute.value for attribute in span.attributes}
        if values["openinference.span.kind"].string_value == "LLM":
            output += values["llm.token_count.completion"].int_value
    shown = json.loads(run("show", "0bc06811", "--demo", "--json"))
    assert output == shown["session"]["usage"]["output"], output
    print(f"The spans of a demo session have its {output} output tokens.")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    check_every_fixture()
    check_the_manuals_route()
