"""The notes that the agent keeps."""

import json
from pathlib import Path


def overlap(one: str, other: str) -> int:
    return len(set(one.lower().split()) & set(other.lower().split()))


class Store:
    def __init__(self, path: Path, *, ephemeral: bool) -> None:
        self.path = path
        self.ephemeral = ephemeral
        self.notes: list[str] = json.loads(path.read_text()) if path.exists() else []

    def add(self, note: str) -> None:
        self.notes.append(note)
        if self.ephemeral:
            return
        self.path.write_text(json.dumps(self.notes))

    def recall(self, question: str) -> list[str]:
        matches = [note for note in self.notes if overlap(note, question) > 0]
        matches.sort(key=lambda note: overlap(note, question), reverse=True)
        return matches[:3] or self.notes[-3:]
