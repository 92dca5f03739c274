"""The entry point: one question, one answer."""

import argparse
from pathlib import Path

from agent.model import ask
from agent.store import Store

RULES = "Answer from the notes if you can. To remember a fact, start a line with NOTE:"


def turn(store: Store, model: str, question: str) -> str:
    notes = store.recall(question)
    prompt = "\n".join([RULES, "Notes:", *notes, "Question:", question])
    reply = ask(model, prompt)
    for line in reply.splitlines():
        if line.startswith("NOTE:") and len(line) < 200:
            store.add(line.removeprefix("NOTE:").strip())
    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description="Answer one question.")
    parser.add_argument("question")
    parser.add_argument("--model", required=True, help="the command that replies")
    parser.add_argument("--ephemeral", action="store_true", help="save no new notes")
    args = parser.parse_args()
    store = Store(Path("notes.json"), ephemeral=args.ephemeral)
    print(turn(store, args.model, args.question))


if __name__ == "__main__":
    main()
