# Two pipelines at once, and then a last step.
# edits: unpack 60, tally 100, link_all 50
./step unpack 280 100 </dev/zero | cat >/dev/null &
head -c 819200 /dev/zero | ./step tally 190 50 | wc -c
wait
./step link_all 80
