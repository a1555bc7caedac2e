// Three goroutines in a row, with buffered channels between them.
// edits: render 70, fetch 100
package main

import (
	"os"
	"strconv"
	"strings"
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
func fetch() { compute("fetch", 2200) }

//go:noinline
func render() { compute("render", 5000) }

//go:noinline
func save() { compute("save", 600) }

func main() {
	fetched, rendered := make(chan int, 4), make(chan int, 4)
	go func() {
		for page := 0; page < 80; page++ {
			fetch()
			fetched <- page
		}
		close(fetched)
	}()
	go func() {
		for page := range fetched {
			render()
			rendered <- page
		}
		close(rendered)
	}()
	for range rendered {
		save()
	}
}
