"""An autograder for Classroom 50. Put it in CLASSROOM/autograders/SLUG/ with `casejudge` and your `cases` folder."""

from __future__ import annotations

import json
import math
import os
import subprocess
import sys
import tempfile
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parent
RESULT = Path("result.json")


def judge(scratch: Path) -> dict[str, Any]:
    """Judges the current folder, and gives what Gradescope would be told."""
    casejudge = BUNDLE / "casejudge"
    casejudge.chmod(0o755)
    report = scratch / "report"
    results = scratch / "results.json"
    run = ["run", str(BUNDLE / "cases"), "--solution", ".", "--report-dir", str(report)]
    # Students can fetch these cases anyway, so a runner that cannot isolate files may judge them.
    subprocess.run([casejudge, *run, "--isolation", "auto"], check=False)
    export = ["export", str(report), "--to", "gradescope", "--out", str(results)]
    status = subprocess.run([casejudge, *export], check=False).returncode
    if status != 0:
        # The runner takes this for its own failure, and not for a zero.
        sys.exit(status)
    loaded: dict[str, Any] = json.loads(results.read_text(encoding="utf-8"))
    return loaded


def whole(points: float) -> int:
    """Classroom 50 takes only whole points."""
    return max(0, math.floor(points + 0.5))


def test_for(name: str, cases: list[dict[str, Any]]) -> dict[str, Any]:
    score = whole(sum(case["score"] for case in cases))
    best = whole(sum(case.get("max_score", 0) for case in cases))
    return {
        "test-name": name,
        "passed": all(case["status"] == "passed" for case in cases),
        "score": score,
        "max-score": max(score, best),
    }


def tests_by_group(cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for case in cases:
        name = "hidden cases" if case["visibility"] == "hidden" else case["tags"][0]
        groups.setdefault(name, []).append(case)
    return [test_for(name, own) for name, own in groups.items()]


def main() -> None:
    # A student may have committed one, or a link of this name.
    RESULT.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        tests = tests_by_group(judge(Path(scratch))["tests"])
    result = {
        "schema": "classroom50/result/v1",
        "classroom": os.environ["CLASSROOM"],
        "assignment": os.environ["ASSIGNMENT"],
        "assignment_type": os.environ["ASSIGNMENT_TYPE"],
        "owner": os.environ["OWNER"],
        "submission": os.environ["SUBMISSION_TAG"],
        "commit": os.environ["COMMIT_URL"],
        "release": os.environ["RELEASE_URL"],
        "review": os.environ.get("REVIEW_URL") or os.environ["COMMIT_URL"],
        "datetime": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "score": sum(test["score"] for test in tests),
        "max-score": sum(test["max-score"] for test in tests),
        "tests": tests,
    }
    RESULT.write_text(json.dumps(result, indent=2), encoding="utf-8")


if __name__ == "__main__":
    main()
