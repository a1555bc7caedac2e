# A generated header, and a slow file that make comes to last.
# edits: compile 50, optimise 70, generate 100
program: a b c d slow
	./step link_all 30
a b c d: header
	./step compile 60
slow: header
	./step optimise 170
header:
	./step generate 50
