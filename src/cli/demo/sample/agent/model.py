"""The model is another program: a prompt goes in, and a reply comes out."""

import shlex
import subprocess


def ask(command: str, prompt: str) -> str:
    done = subprocess.run(
        shlex.split(command),
        input=prompt,
        stdout=subprocess.PIPE,
        text=True,
        timeout=60,
        check=True,
    )
    return done.stdout
