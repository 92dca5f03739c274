#!/usr/bin/env python3
"""Times what evidence costs `git correx check` and `verify`.

watching  `check` after a change to one cited file, with and without evidence files, at N passages and a tenth.
          There are 50 passages to a document. Each links to the file that it cites, and each document also
          rests on one search of all the code.
cold      `check` of N backed passages with no cache, with the source unchanged and with every cited file touched.
growth    `check` and `verify` with ten times the renamed files, `absent` pieces and documents.

In the last two, each program reads evidence that it wrote itself, from a scripted verifier. Times are medians of
processor time, including that of the programs which the command starts.
"""
import argparse
import hashlib
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PER_DOCUMENT = 50
PER_FILE = 10
# A quadratic command takes long, and a few timings are enough to show it.
GROWTH_RUNS = 3
# A verifier that backs each passage with the piece which the file in its argument gives for its step.
VERIFIER = """
import json, re, sys
piece = open(sys.argv[1]).read()
with open("out/evidence.md", "w") as out:
    for due in json.load(open("in/passages.json")):
        step = int(re.search(r"Step (\\d+)", due["text"])[1])
        module, place = divmod(step, int(sys.argv[2]))
        print(due["id"], "holds:", piece.format(step=step, module=module, first=place * 5 + 1, last=place * 5 + 5), file=out)
open("out/report.md", "w").write("## Blockers\\n\\nnone\\n")
"""
RANGE = "src/m{module}.py:{first}-{last} `limit = {step}`"
ABSENT = "absent `retry_{step}` in src"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def git(repo: Path, *arguments: str, given: str = "") -> str:
    command = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0", *arguments]
    return subprocess.run(command, cwd=repo, input=given, check=True, capture_output=True, text=True).stdout


def function(number: int) -> str:
    return f"def step_{number}(value):\n    limit = {number}\n    if value > limit:\n        return limit\n    return value\n"


def module(number: int) -> str:
    return "".join(function(number * PER_FILE + index) for index in range(PER_FILE))


def passage(number: int) -> str:
    return f"Step {number} caps its value at {number}, as [its module](../src/m{number // PER_FILE}.py) shows."


def result(number: int, commit: str) -> str:
    folded, quote, first = " ".join(function(number).split()) + " ", f"limit = {number}", number % PER_FILE * 5 + 1
    cited = {"path": f"src/m{number // PER_FILE}.py", "lines": [first, first + 4], "quote": quote,
             "offset": folded.index(quote), "length": len(folded), "hash": digest(folded + "0 1 1 2 1")[:16],
             "sample": digest(function(number).splitlines()[0])[:5]}
    search = [{"absent": "retry", "in": "src"}] if number % PER_DOCUMENT == 0 else []
    return json.dumps({"passage": digest(passage(number))[:16], "starts": passage(number)[:60], "result": "holds",
                       "by": "bench", "at": commit, "evidence": [cited, *search]}) + "\n"


def commit_of(files: dict[str, str]) -> str:
    changes = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return f"commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 0\n{changes}"


def make(repo: Path, passages: int, commits: int, has_evidence: bool) -> None:
    repo.mkdir()
    git(repo, "init", "--quiet", "--initial-branch=main")
    modules = passages // PER_FILE
    documents = {f"docs/d{index}.md": range(index, index + PER_DOCUMENT) for index in range(0, passages, PER_DOCUMENT)}
    files = {f"src/m{index}.py": module(index) for index in range(modules)}
    files |= {path: "\n\n".join(map(passage, numbers)) + "\n" for path, numbers in documents.items()}
    later = ({f"src/m{index % modules}.py": f"{module(index % modules)}# {index}\n"} for index in range(commits - 1))
    git(repo, "fast-import", "--quiet", given="".join(map(commit_of, [files, *later])))
    git(repo, "reset", "--quiet", "--hard")
    if has_evidence:
        commit = git(repo, "rev-parse", "HEAD").strip()
        (repo / ".correx/evidence/docs").mkdir(parents=True)
        for path, numbers in documents.items():
            (repo / f".correx/evidence/{path}.jsonl").write_text("".join(result(index, commit) for index in numbers))
        git(repo, "add", "--all")
        git(repo, "commit", "--quiet", "-m", "Keep the evidence")
    settle(repo)


def settle(repo: Path) -> None:
    # Unless the index is newer than the files, every status reads them all again.
    for file in git(repo, "ls-files").splitlines():
        os.utime(repo / file, (1, 1))
    git(repo, "update-index", "-q", "--refresh")


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def check(program: str, repo: Path, run: int, changed: int, is_warm: bool) -> float:
    cache = repo.with_suffix(".cache")
    (repo / "src/m0.py").write_text(module(0).replace("return value", f"return value + {run}", 1))
    if not is_warm:
        shutil.rmtree(cache, ignore_errors=True)
    before = processor_time()
    done = subprocess.run([program, "check", "--json"], cwd=repo, check=True, capture_output=True,
                          env={**os.environ, "XDG_CACHE_HOME": str(cache)})
    spent = processor_time() - before
    coverage = json.loads(done.stdout).get("coverage") or {"changed": 0, "unchecked": 0}
    assert (coverage["changed"], coverage["unchecked"]) == (changed, 0), coverage
    return spent


def measure(program: str, bare: Path, backed: Path, is_warm: bool, runs: int) -> tuple[float, float]:
    # The two take turns, so that a change in the machine's speed falls on both.
    pairs = [(check(program, bare, run, 0, is_warm), check(program, backed, run, 1, is_warm)) for run in range(runs + 1)]
    return statistics.median(pair[0] for pair in pairs[1:]), statistics.median(pair[1] for pair in pairs[1:])


def watching(program: str, scratch: Path, options: argparse.Namespace) -> None:
    sizes = (options.passages // 10, options.passages)
    times: dict[tuple[str, int], tuple[float, float]] = {}
    for passages in sizes:
        bare, backed = scratch / f"bare-{passages}", scratch / f"backed-{passages}"
        make(bare, passages, options.commits, False)
        make(backed, passages, options.commits, True)
        for cache in ("warm", "cold"):
            times[cache, passages] = measure(program, bare, backed, cache == "warm", options.runs)
    for (cache, passages), (without, with_evidence) in sorted(times.items(), reverse=True):
        print(f"{cache} {passages:6} passages: {without:6.1f} ms without evidence, {with_evidence:6.1f} ms with it,"
              f" {with_evidence / without - 1:+.0%}")
    for cache in ("warm", "cold"):
        ratio = times[cache, sizes[1]][1] / times[cache, sizes[0]][1]
        print(f"{cache}: ten times the passages take {ratio:.1f} times as long")


class Project:
    """A repository whose passages one program verifies."""

    def __init__(self, program: str, scratch: Path, passages: int, per_document: int, piece: str) -> None:
        self.program = program
        self.passages = passages
        self.home = Path(tempfile.mkdtemp(dir=scratch))
        self.repo = self.home / "repo"
        self.repo.mkdir()
        files = {f"src/m{index}.py": module(index) for index in range(-(-passages // PER_FILE))}
        for first in range(0, passages, per_document):
            steps = range(first, min(first + per_document, passages))
            files[f"docs/d{first}.md"] = "".join(f"Step {step} caps its value.\n\n" for step in steps)
        git(self.repo, "init", "--quiet", "--initial-branch=main")
        git(self.repo, "config", "user.name", "Bench")
        git(self.repo, "config", "user.email", "bench@example.invalid")
        git(self.repo, "fast-import", "--quiet", given=commit_of(files))
        git(self.repo, "reset", "--quiet", "--hard")
        (self.home / "verifier.py").write_text(VERIFIER)
        (self.home / "piece").write_text(piece)
        worker = f"command:{sys.executable} -S {self.home}/verifier.py {self.home}/piece {PER_FILE}"
        self.first_verification = self.time("verify", "--apply", "--worker", worker)
        self.commit()

    def commit(self) -> None:
        git(self.repo, "add", "--all")
        git(self.repo, "commit", "--quiet", "-m", "Change")
        settle(self.repo)

    def time(self, *arguments: str) -> float:
        """Runs a command with no cache. It must find every passage backed."""
        shutil.rmtree(self.home / "cache", ignore_errors=True)
        folders = {"XDG_CACHE_HOME": str(self.home / "cache"), "XDG_DATA_HOME": str(self.home / "data")}
        before = processor_time()
        done = subprocess.run([self.program, *arguments, "--json"], cwd=self.repo, capture_output=True, text=True,
                              env={**os.environ, **folders}, check=False)
        spent = processor_time() - before
        assert done.returncode == 0, done.stderr
        coverage = json.loads(done.stdout)["coverage"]
        assert coverage["backed"] == self.passages, coverage
        return spent

    def median(self, runs: int, *arguments: str) -> float:
        return statistics.median(self.time(*arguments) for _ in range(runs))


def cold(programs: list[str], scratch: Path, options: argparse.Namespace) -> None:
    projects = [Project(program, scratch, options.passages, PER_DOCUMENT, RANGE) for program in programs]

    def compare(case: str) -> None:
        turns = [[project.time("check") for project in projects] for _ in range(options.runs)]
        ours, *others = map(statistics.median, zip(*turns))
        beside = "".join(f", which is {ours / other:.2f} times the other's {other:.1f} ms" for other in others)
        print(f"cold check of {options.passages} passages, {case}: {ours:.1f} ms{beside}")

    compare("source unchanged")
    for project in projects:
        for file in (project.repo / "src").iterdir():
            file.write_text("import os\n\n" + file.read_text())
        project.commit()
    compare("every cited file touched")


def renamed_files(program: str, scratch: Path, passages: int, runs: int) -> dict[str, float]:
    project = Project(program, scratch, passages, PER_DOCUMENT, RANGE)
    git(project.repo, "mv", "src", "lib")
    project.commit()
    return {"check": project.median(runs, "check"), "verify -n": project.median(runs, "verify", "-n")}


def absent_pieces(program: str, scratch: Path, passages: int, runs: int) -> dict[str, float]:
    return whole_cycle(Project(program, scratch, passages, PER_DOCUMENT, ABSENT), runs)


def documents(program: str, scratch: Path, passages: int, runs: int) -> dict[str, float]:
    return whole_cycle(Project(program, scratch, passages, PER_FILE, RANGE), runs)


def whole_cycle(project: Project, runs: int) -> dict[str, float]:
    return {"verify --apply": project.first_verification, "check": project.median(runs, "check"),
            "verify -n": project.median(runs, "verify", "-n")}


def growth(programs: list[str], scratch: Path, options: argparse.Namespace) -> None:
    runs = min(options.runs, GROWTH_RUNS)
    for case in (renamed_files, absent_pieces, documents):
        for name, program in zip(("this", "other"), programs):
            small, large = (case(program, scratch, size, runs) for size in (options.passages // 10, options.passages))
            for command in small:
                print(f"ten times the {case.__name__.replace('_', ' ')}, {name} program, {command}:"
                      f" {small[command]:.0f} ms, then {large[command]:.0f} ms,"
                      f" {large[command] / small[command]:.1f} times", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("--beside", type=os.path.abspath, help="another git-correx to compare with")
    parser.add_argument("--passages", type=int, default=10000, help="a multiple of 500")
    parser.add_argument("--commits", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=31)
    parser.add_argument("--only", choices=("watching", "cold", "growth"))
    options = parser.parse_args()
    programs = [options.program, *filter(None, [options.beside])]
    with tempfile.TemporaryDirectory() as scratch:
        if options.only in (None, "watching"):
            watching(options.program, Path(scratch), options)
        if options.only in (None, "cold"):
            cold(programs, Path(scratch), options)
        if options.only in (None, "growth"):
            growth(programs, Path(scratch), options)


if __name__ == "__main__":
    main()
