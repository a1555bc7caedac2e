# Two jobs at a time, from a list.
# edits: optimise 75, compile 50
echo compile 60 optimise 160 compile 50 compile 70 optimise 140 compile 40 compile 60 compile 50 \
    generate 70 compile 40 | xargs -n 2 -P 2 ./step
