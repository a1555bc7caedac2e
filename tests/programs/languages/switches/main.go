// Spends its time where Go's runtime changes stacks: in the vdso, in C, in callbacks from C, and in
// growing a stack. Then it sleeps, in C and in Go.
package main

/*
void c_work(void);
void c_nap(void);
void c_calls_back(int depth);
*/
import "C"

import (
	"runtime"
	"time"
)

var sink int

//go:noinline
func stamp() {
	for i := 0; i < 3000000; i++ {
		sink += time.Now().Nanosecond()
	}
}

//go:noinline
func intoC() {
	C.c_work()
	C.c_nap()
}

//export calledBack
func calledBack(depth C.int) {
	if depth > 0 {
		C.c_calls_back(depth - 1)
		return
	}
	stamp()
	intoC()
}

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + 1
}

//go:noinline
func allocate() {
	for i := 0; i < 300; i++ {
		runtime.ReadMemStats(new(runtime.MemStats))
	}
}

func main() {
	stamp()
	intoC()
	C.c_calls_back(1)
	allocate()
	for i := 0; i < 40; i++ {
		done := make(chan int)
		go func() { done <- descend(20000) }()
		sink += <-done
	}
	time.Sleep(200 * time.Millisecond)
}
