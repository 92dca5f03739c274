#!/bin/sh
# A scripted worker. It keeps a copy of each job folder in $STAGE/seen, runs the test's hook for
# the job if there is one, and hands in the first of the test's outputs that fits.
set -eu
field() { sed -n "s/^  \"$1\": \"\{0,1\}\([^\",]*\).*/\1/p" job.json; }
job=$(field job)
attempt=$(field attempt)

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
