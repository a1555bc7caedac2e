# A step between two of the system's tools, which have half as much to do.
# edits: filter 25, filter 100
seq 9999999 | head -c 3276800 | gzip -1 | gzip -d | ./step filter 380 200 | tr 0-9 a-j | md5sum
