#!/bin/sh
# The commands that a scenario can use besides the shell's own; see scenarios.rs.

commit() {
  git add --all
  git commit --quiet -m "${1:-Change}"
}

# Moves the code of agent/store.py two lines down.
shift_store() {
  { printf 'import json\n\n' && cat agent/store.py; } >../shifted
  mv ../shifted agent/store.py
}

# replace FILE PATTERN NEW
replace() {
  sed "s|$2|$3|" "$1" >../replaced
  if cmp -s ../replaced "$1"; then
    echo "$1 has no $2" >&2
    return 1
  fi
  mv ../replaced "$1"
}

# says WORDS [ARGUMENT...]: `check` prints these words.
says() {
  words=$1
  shift
  git correx check --notes "$@" 2>&1 | tee /dev/stderr | grep -F -e "$words"
}

# verify DOCUMENT RESULT...: commits the evidence file of a scripted verifier that gives these results.
verify() {
  document=$1
  shift
  printf '%s\n' "$@" >../script/verification/evidence.md
  git correx run review "$document" --apply --worker "verify=$WORKER" --worker author=builtin || [ $? = 1 ]
  commit "Keep the evidence"
}

# Commits the folder `set`, whose report runtime.md quotes line 5 of agent/store.py.
export_report() {
  git correx run ../flow --id r --worker "$WORKER"
  git correx export r set
  commit "Export the report"
}

# clone OPTION...: goes on in a clone, which takes the repository's place.
clone() {
  git clone --quiet --bare . ../origin.git
  git -C ../origin.git config uploadpack.allowFilter true
  cd ..
  rm -rf repo
  git clone --quiet "$@" "file://$PWD/origin.git" repo
}
