# A generated header, many files, and a link.
# edits: optimise 100, compile 40, generate 50
program: a x b c y d e f z g
	./step link_all 60
a b c d e f g: header
	./step compile 45
x y z: header
	./step optimise 80
header:
	./step generate 70
