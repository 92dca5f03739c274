"""The peer: the same correction loop as a LangGraph graph with a synchronous SQLite checkpointer.

graph.py run|state DIR REPORTS ROUNDS. Each node copies its report from REPORTS into a synced file,
and the state holds only the files' names, which is the peer's cheapest durable form.
"""

import os
import sqlite3
import sys
from pathlib import Path
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from typing_extensions import TypedDict

LOOP = ["runtime", "memory", "epistemic", "reconcile", "verify"]
TAIL = ["profile", "verify-profile", "synthesis", "verify-synthesis", "publish"]
FIELDS = {**dict.fromkeys((f"{role}.md" for role in LOOP + TAIL), str), "round": int}
State = TypedDict("State", FIELDS, total=False)  # type: ignore[misc]


def main(mode: str, folder: Path, reports: Path, rounds: int) -> None:
    def node(role: str) -> Any:
        def work(state: dict[str, Any]) -> dict[str, Any]:
            if role == "publish":
                return {}
            name = f"{role}-{state['round'] if role in LOOP else 0}.1"
            with open(folder / name, "wb") as file:
                file.write((reports / name / "report.md").read_bytes())
                file.flush()
                os.fsync(file.fileno())
            return {f"{role}.md": name} | ({"round": state["round"] + 1} if role == "verify" else {})

        return work

    graph = StateGraph(State)
    for role in LOOP + TAIL:
        graph.add_node(role, node(role), input_schema=State)
    edges = [(START, "runtime"), ("runtime", "memory"), ("runtime", "epistemic"), ("memory", "reconcile")]
    for edge in [*edges, ("epistemic", "reconcile"), ("reconcile", "verify"), *zip(TAIL, [*TAIL[1:], END])]:
        graph.add_edge(*edge)
    graph.add_conditional_edges("verify", lambda state: "runtime" if state["round"] <= rounds else "profile")

    folder.mkdir(exist_ok=True)
    with sqlite3.connect(folder / "checkpoints.sqlite", check_same_thread=False) as connection:
        compiled = graph.compile(checkpointer=SqliteSaver(connection))
        config = {"configurable": {"thread_id": "run"}, "recursion_limit": 10**6}
        if mode == "run":
            compiled.invoke({"round": 0}, config, durability="sync")
        assert compiled.get_state(config).values["round"] == rounds + 1


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
