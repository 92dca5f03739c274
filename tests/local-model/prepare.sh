#!/usr/bin/env bash
# Prepare a small local chat model for llama-server.
#
#   prepare.sh MODEL CACHE_DIR [QUANT]
#
# MODEL  a SmolLM2 model, e.g. HuggingFaceTB/SmolLM2-135M-Instruct
# QUANT  a llama-quantize type (default Q8_0)
#
# Prints two lines on stdout: the GGUF path, then the llama-server path.
# Progress goes to stderr. A finished step is skipped; an interrupted one is redone.
# Needs bash, flock, micromamba and python3 (with venv). Linux x86-64 only was tested.
# LLAMA_PREFIX names an existing llama.cpp install to use instead of a new one.
set -euo pipefail

if [ $# -lt 2 ] || [ $# -gt 3 ]; then
  echo "usage: $0 MODEL CACHE_DIR [QUANT]" >&2
  exit 2
fi
here=$(cd -- "$(dirname -- "$0")" && pwd)
model=$1
quant=${3:-Q8_0}
if ! [[ $model =~ ^[A-Za-z0-9][A-Za-z0-9._-]*/[A-Za-z0-9][A-Za-z0-9._-]*$ && $quant =~ ^[A-Za-z0-9_]+$ ]]; then
  echo "MODEL must be owner/name and QUANT a word such as Q8_0" >&2
  exit 2
fi
mkdir -p -- "$2"
cache=$(cd -- "$2" && pwd)
llama=${LLAMA_PREFIX:-$cache/llama}
venv=$cache/venv
gguf=$cache/${model//\//--}.$quant.gguf

exec 3>&1 1>&2 # keep stdout for the two result lines
exec 9>"$cache/.lock"
flock 9

if [ -z "${LLAMA_PREFIX:-}" ] && [ ! -e "$llama/.ready" ]; then
  rm -rf -- "$llama"
  micromamba create -y -q -r "$cache/mamba" -p "$llama" -c conda-forge 'llama.cpp=9222=cpu*'
  touch "$llama/.ready"
fi
[ -x "$llama/bin/llama-server" ] || { echo "no llama-server in $llama/bin"; exit 1; }

if [ ! -s "$gguf" ]; then
  if [ ! -e "$venv/.ready" ]; then
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install -q --no-cache-dir --disable-pip-version-check gguf==0.19.0 huggingface_hub
    touch "$venv/.ready"
  fi
  trap 'rm -f -- "$gguf.f16" "$gguf.part"' EXIT

  HF_HOME=${HF_HOME:-$cache/hf} HF_HUB_DISABLE_PROGRESS_BARS=1 "$venv/bin/python" "$here/convert.py" "$model" "$gguf.f16"

  "$llama/bin/llama-quantize" "$gguf.f16" "$gguf.part" "$quant" >"$gguf.log" 2>&1 ||
    { tail -n 5 -- "$gguf.log"; exit 1; }
  mv -- "$gguf.part" "$gguf"
fi

printf '%s\n' "$gguf" "$llama/bin/llama-server" >&3
