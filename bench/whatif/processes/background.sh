# A job in the background, beside steps that follow one another.
# edits: optimise 100, compile 50
./step optimise 300 &
./step generate 100
./step compile 120
wait
./step link_all 100
