# Two libraries, each archived when its own files are compiled, and a program that needs both.
# edits: optimise 70, compile 50, link_all 100
program: first.a second.a main.o
	./step link_all 40 -o $@ $^
first.a: a.o b.o slow.o
	./step link_all 30 -o $@ $^
second.a: c.o d.o e.o
	./step link_all 30 -o $@ $^
slow.o:
	./step optimise 260 -o $@ && true
a.o b.o c.o d.o e.o main.o:
	./step compile 55 -o $@ && true
