# A generated source beside others, with a real compiler and linker.
# edits: generate 60, generate 100
.PHONY: program table.c table.o a.o b.o c.o
program: table.o a.o b.o c.o
	cc -shared -o $@ $^
table.c:
	./step generate 330 && echo 'int table[9];' > $@
table.o: table.c
	cc -fPIC -c -o $@ $<
a.o b.o c.o:
	seq 60 | sed 's/.*/int $(basename $@)&(int x) { return x % & ? x * & : x; }/' | cc -O2 -xc -c -o $@ -
