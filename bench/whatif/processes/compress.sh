# One step among the system's own tools.
# edits: filter 30, filter 100
seq 9999999 | head -c 4915200 | ./step filter 340 300 | gzip | sha256sum
