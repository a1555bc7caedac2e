// Spends its time in goroutines that grow their stacks, allocate, and are preempted.
// With an argument, it writes its own profile there.
package main

import (
	"fmt"
	"os"
	"runtime/pprof"
)

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func (t *tree) size() int {
	if t.left == nil {
		return 1
	}
	return 1 + t.left.size() + t.right.size()
}

func plant(sizes chan int) {
	total := 0
	for round := 0; round < 20; round++ {
		total += grow(16).size()
	}
	sizes <- total
}

func main() {
	if len(os.Args) > 1 {
		file, _ := os.Create(os.Args[1])
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	sizes := make(chan int)
	go plant(sizes)
	go plant(sizes)
	fmt.Println(<-sizes + <-sizes)
}
