# One file takes longer than all the others together.
# edits: optimise 60, compile 100
program: slow a b c d e
	./step link_all 50
slow:
	./step optimise 360
a b c d e:
	./step compile 50
