"""compare.py GIT_CORREX: the cost of orchestration beside LangGraph's, with no model.

Run it with a Python that has benches/peer/requirements.txt, on a system with GNU time. Both sides
write the same 20 KiB reports, in process and durably: three analysts, a reconciler and a verifier
for some rounds, then four more reports and a publication. Ours is the `replay:` worker.
"""

import random
import shutil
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


def call(folder: Path, *command: str | Path) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def measure(folder: Path, commands: list[Command], prepare: Callable[[], object] = lambda: None) -> list[float]:
    """The medians of wall seconds, CPU seconds and peak megabytes, for some commands in a row."""
    samples = []
    for _ in range(REPEATS):
        prepare()
        start, cpu, memory = time.perf_counter(), 0.0, 0.0
        for command in commands:
            timed = subprocess.run(["time", "-f", "%U %S %M", *command], cwd=folder, check=True, capture_output=True)
            user, system, peak = map(float, timed.stderr.splitlines()[-1].split())
            cpu, memory = cpu + user + system, max(memory, peak / 1000)
        samples.append((time.perf_counter() - start, cpu, memory))
    return [statistics.median(column) for column in zip(*samples)]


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
    flow, reports, theirs = root / "flow", root / "reports", root / "theirs"
    flow.mkdir()
    (flow / "workflow.yaml").write_text(WORKFLOW)
    for role in LOOP + TAIL:
        (flow / f"{role}.md").write_text("Write.\n")
    write_reports(reports, rounds)
    source, ours = repository(root / "source", files), root / "ours"

    def fresh_clone() -> None:
        shutil.rmtree(ours, ignore_errors=True)
        call(root, "git", "clone", "--no-local", source, ours)
        call(root, "sync")

    replay: Command = [correx, "run", flow, "--id", "r", "--worker", f"replay:{reports}"]
    ours_run = measure(ours, [replay, [correx, "publish", "r"]], fresh_clone)
    steps = 10 + 5 * rounds
    if files > 1:
        return show(f"{steps} steps, {files} files", ours_run)
    peer: Command = [sys.executable, Path(__file__).with_name("graph.py").absolute()]
    arguments: Command = [theirs, reports, str(rounds)]
    show(f"{steps} steps", ours_run, measure(root, [[*peer, "run", *arguments]], lambda: shutil.rmtree(theirs, True)))
    show("  reading the state", measure(ours, [[correx, "status", "r"]]), measure(root, [[*peer, "state", *arguments]]))
    call(ours, "git", "gc")
    print(f"  stored: {megabytes(ours / '.git/objects/pack'):.2f} MB packed | {megabytes(theirs):.2f} MB")


if __name__ == "__main__":
    print(f"{'':28}{'git correx':>30} |{'LangGraph':>30}")
    for case in [(2, 1), (18, 1), (198, 1), (2, 1_000), (2, 50_000)]:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(sys.argv[1]).absolute(), Path(scratch), *case)
