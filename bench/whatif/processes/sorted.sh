# sort reads all before it writes, so the stages on its two sides never overlap.
# edits: unpack 50, tally 100
seq 9999999 | head -c 1638400 | ./step unpack 220 100 | sort | ./step tally 160 99 >/dev/null
