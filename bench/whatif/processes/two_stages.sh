# A pipeline whose first stage is the slow one.
# edits: unpack 60, tally 100
./step unpack 400 300 </dev/zero | ./step tally 260 300 >/dev/null
