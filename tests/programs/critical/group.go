// Two goroutines that main waits for. The one in needed() takes four times as long.
package main

import (
	"runtime"
	"sync"
)

var results [2]uint64

//go:noinline
func needed(value uint64) uint64 {
	for i := 0; i < 200000000; i++ {
		value = value*value + 3
	}
	return value
}

//go:noinline
func spare(value uint64) uint64 {
	for i := 0; i < 50000000; i++ {
		value = value*value + 5
	}
	return value
}

// Otherwise a worker may take the first thread, and leave it parked for good.
func init() {
	runtime.LockOSThread()
}

func main() {
	var group, started sync.WaitGroup
	started.Add(2)
	for i, work := range []func(uint64) uint64{needed, spare} {
		group.Add(1)
		go func(i int, work func(uint64) uint64) {
			// Goroutines that are preempted may swap threads, which a recording does not show.
			runtime.LockOSThread()
			started.Done()
			started.Wait()
			results[i] = work(1)
			group.Done()
		}(i, work)
	}
	group.Wait()
}
