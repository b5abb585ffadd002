"""Feeds the program with the manual's example script. Usage: check_feed.py BINARY"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "docs" / "feed.py"
TIME = "2026-09-14T09:00:00+02:00"
USAGE = {
    "prompt_tokens": 1100,
    "completion_tokens": 50,
    "prompt_tokens_details": {"cached_tokens": 1000},
}
CALL = {"id": "call_1", "function": {"name": "make"}}
MESSAGES = [
    {"role": "user", "time": TIME, "content": "SECRET_PROMPT"},
    {"role": "assistant", "time": TIME, "usage": USAGE, "tool_calls": [CALL]},
    {"role": "tool", "time": TIME, "tool_call_id": "call_1", "is_error": True},
    {"role": "assistant", "time": TIME, "usage": USAGE},
]


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        logs = []
        for name, session in [("a", "one"), ("b", "two"), ("copy-of-a", "one")]:
            log = {"id": session, "cwd": "/home/dev/shop", "model": "gpt-5", "messages": MESSAGES}
            logs.append(Path(home, name))
            logs[-1].write_text(json.dumps(log))
        rows = subprocess.check_output([sys.executable, SCRIPT, *logs])
        command = [sys.argv[1], "stats", "--json", "--strict", "-"]
        stats = subprocess.check_output(command, input=rows, env={"HOME": home})
    totals = json.loads(stats)["totals"]
    names = ["sessions", "human_prompts", "model_calls", "tool_calls", "failed_tool_calls"]
    assert [totals[name] for name in names] == [2, 2, 4, 2, 2], totals
    lanes = {"input": 400, "output": 200, "cache_read": 4000, "cache_creation": None}
    assert totals["usage"] == lanes, totals
    assert totals["cost"]["usd"] > 0 and not totals["partial"], totals
    print("The example script gives the right totals.")


if __name__ == "__main__":
    main()
