// Rounds of two unequal goroutines and a wait group.
// edits: train 70, evaluate 100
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
func train() { compute("train", 80000) }

//go:noinline
func evaluate() { compute("evaluate", 45000) }

//go:noinline
func publish() { compute("publish", 20000) }

func main() {
	for round := 0; round < 4; round++ {
		var group sync.WaitGroup
		group.Add(2)
		go func() { train(); group.Done() }()
		go func() { evaluate(); group.Done() }()
		group.Wait()
		publish()
	}
}
