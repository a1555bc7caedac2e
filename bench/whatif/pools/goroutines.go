// A serial start, then goroutines that draw from a channel.
// edits: resize 50, scan 100
package main

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

//go:noinline
func compute(function string, units int) uint64 {
	cut, _ := strconv.Atoi(strings.TrimPrefix(os.Getenv("FASTER"), function+" "))
	value := uint64(1)
	for turn := units * (100 - cut) * 7; turn > 0; turn-- {
		value = value*value + 12345
	}
	return value
}

//go:noinline
func scan() { compute("scan", 100000) }

//go:noinline
func resize() { compute("resize", 4000) }

//go:noinline
func label() { compute("label", 1500) }

func main() {
	scan()
	tasks := make(chan int, 4)
	var workers sync.WaitGroup
	for i := 0; i < 4; i++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for range tasks {
				resize()
				label()
			}
		}()
	}
	for task := 0; task < 110; task++ {
		tasks <- task
	}
	close(tasks)
	workers.Wait()
}
