#!/usr/bin/env python3
"""compare.py GIT_CORREX: the cost of orchestration beside LangGraph's, with no model.

Run it with a Python that has benches/peer/requirements.txt, on a system with GNU time. Both sides
write the same 20 KiB reports, in process and durably: three analysts, a reconciler and a verifier
for some rounds, then four more reports and a publication. Ours is the `replay:` worker.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

LOOP = ["runtime", "memory", "epistemic", "reconcile", "verify"]
TAIL = ["profile", "verify-profile", "synthesis", "verify-synthesis"]
WORKFLOW = """steps:
  - reports: { runtime: {}, memory: { reads: [runtime] }, epistemic: { reads: [runtime] } }
    reconciler: reconcile
    verifier: verify
    verifications: 1000
  - { reports: { profile: {} }, verifier: verify-profile }
  - { reports: { synthesis: {} }, verifier: verify-synthesis }
"""
REPEATS = 5
Command = list[str | Path]
# Given the turn: where to run, and which commands in a row.
Side = Callable[[int], tuple[Path, list[Command]]]


def write_reports(folder: Path, rounds: int) -> None:
    """256 lines of 80 bytes, of which each version replaces 8."""
    dice = random.Random(1)
    words = ["".join(dice.choices("etaoinshrdlucm", k=dice.randint(2, 9))) for _ in range(1500)]

    def line() -> str:
        return " ".join(dice.choices(words, k=20))[:78] + ".\n"

    folder.mkdir()
    for role in LOOP + TAIL:
        lines = [line() for _ in range(256)]
        for version in range(rounds + 1 if role in LOOP else 1):
            for index in dice.sample(range(256), 8):
                lines[index] = line()
            blockers = "".join(f"- {to}: wrong in round {version}\n" for to in LOOP[:3])
            verdict = "\n## Blockers\n" + (blockers if role == "verify" and version < rounds else "none\n")
            (out := folder / f"{role}-{version}.1").mkdir()
            (out / "report.md").write_text("".join(lines) + verdict * role.startswith("verify"))
            (out / "answers.md").write_text("- corrected: done\n")
            if role.startswith("verify"):
                # Each report is one paragraph, and so one passage.
                (out / "evidence.md").write_text("P1-P4 no claim\n" if role == "verify" else "P1 no claim\n")


def call(folder: Path, *command: str | Path) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def measure(*sides: Side) -> list[list[float]]:
    """For each side, the medians of wall seconds, CPU seconds and peak megabytes. The sides take turns."""
    samples: list[list[tuple[float, float, float]]] = [[] for _ in sides]
    for turn in range(REPEATS):
        for (folder, commands), taken in zip((side(turn) for side in sides), samples):
            start, cpu, memory = time.perf_counter(), 0.0, 0.0
            for command in commands:
                timed = subprocess.run(["time", "-f", "%U %S %M", *command], cwd=folder, check=True, capture_output=True)
                user, system, peak = map(float, timed.stderr.splitlines()[-1].split())
                cpu, memory = cpu + user + system, max(memory, peak / 1000)
            taken.append((time.perf_counter() - start, cpu, memory))
    return [[statistics.median(column) for column in zip(*taken)] for taken in samples]


def show(label: str, *sides: list[float]) -> None:
    print(f"{label:28}" + " |".join(f"{wall:7.3f} s {cpu:6.2f} s CPU {peak:4.0f} MB" for wall, cpu, peak in sides))


def repository(folder: Path, files: int) -> Path:
    for number in range(files):
        (folder / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (folder / str(number // 100) / f"{number}.txt").write_text(f"{number}\n")
    call(folder, "git", "init")
    call(folder, "git", "add", ".")
    call(folder, "git", "-c", "user.name=b", "-c", "user.email=b@example.invalid", "-c", "gc.auto=0", "commit", "-m", "b")
    call(folder, "git", "gc")
    return folder


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e6


def compare(correx: Path, root: Path, rounds: int, files: int) -> None:
    flow, reports = root / "flow", root / "reports"
    flow.mkdir()
    (flow / "workflow.yaml").write_text(WORKFLOW)
    for role in LOOP + TAIL:
        (flow / f"{role}.md").write_text("Write.\n")
    write_reports(reports, rounds)
    source, steps = repository(root / "source", files), 10 + 5 * rounds
    peer: Command = [sys.executable, Path(__file__).with_name("graph.py").absolute()]

    def ours(turn: int) -> tuple[Path, list[Command]]:
        call(root, "git", "clone", source, f"ours{turn}")
        call(root, "sync")
        run: Command = [correx, "run", flow, "--id", "r", "--worker", f"replay:{reports}"]
        return root / f"ours{turn}", [run, [correx, "publish", "r"]]

    def theirs(mode: str) -> Side:
        return lambda turn: (root, [[*peer, mode, f"theirs{turn}", reports, str(rounds)]])

    if files > 1:
        return show(f"{steps} steps, {files} files", *measure(ours))
    show(f"{steps} steps", *measure(ours, theirs("run")))
    show("  reading the state", *measure(lambda _: (root / "ours0", [[correx, "status", "r"]]), theirs("state")))
    call(root / "ours0", "git", "gc")
    print(f"  stored: {megabytes(root / 'ours0/.git/objects/pack'):.2f} MB packed | {megabytes(root / 'theirs0'):.2f} MB")


if __name__ == "__main__":
    print(f"{'':28}{'git correx':>30} |{'LangGraph':>30}")
    # Nothing is deleted until the end: ext4 is slow to make files soon after others were removed.
    with tempfile.TemporaryDirectory() as scratch:
        for case in [(2, 1), (18, 1), (198, 1), (2, 500), (2, 50_000)]:
            compare(Path(sys.argv[1]).absolute(), Path(tempfile.mkdtemp(dir=scratch)), *case)
