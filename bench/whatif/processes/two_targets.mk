# A chain of three steps beside four that are independent.
# edits: generate 100, compile 50
all: chain a b c d
chain: middle
	./step link_all 90
middle: first
	./step optimise 120
first:
	./step generate 150
a b c d:
	./step compile 60
