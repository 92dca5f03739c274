#!/bin/sh
# A scripted worker. It keeps a copy of each job folder in $STAGE/seen, runs the test's hook for
# the job if there is one, and hands in the first of the test's outputs that fits.
set -eu
field() { sed -n "s/^  \"$1\": \"\{0,1\}\([^\",]*\).*/\1/p" job.json; }
job=$(field job)
attempt=$(field attempt)

# Where the test gives a verifier no evidence, it says that no due passage makes a claim.
# shellcheck disable=SC2329 # The trap calls it.
fill_in_evidence() {
  if [ -f in/passages.json ] && [ ! -e out/evidence.md ]; then
    sed -n 's/.*"id":"\(P[0-9]*\)".*/\1 no claim/p' in/passages.json >out/evidence.md
  fi
}
trap '[ $? != 0 ] || fill_in_evidence' EXIT

echo "$job" >>"$STAGE/launches"
rm -rf "$STAGE/seen/$job.$attempt"
cp -R . "$STAGE/seen/$job.$attempt"
if [ -f "$STAGE/script/$job.sh" ]; then
  # shellcheck source=/dev/null
  . "$STAGE/script/$job.sh"
fi
for name in "$job.$attempt" "$job" "$(field role)" "$(field kind)"; do
  if [ -d "$STAGE/script/$name" ]; then
    cp "$STAGE/script/$name"/* out/
    exit 0
  fi
done
echo "nothing is scripted for $job" >&2
exit 1
