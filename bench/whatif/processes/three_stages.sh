# A pipeline whose slow stage is in the middle.
# edits: filter 30, unpack 100
./step unpack 90 200 </dev/zero | ./step filter 400 200 | ./step tally 60 200 >/dev/null
