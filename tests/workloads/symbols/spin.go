// SPDX-License-Identifier: GPL-2.0-or-later

// Spends its time in hot, into which mix is inlined, and in sorting and allocation.
// The arguments are how many rounds to run, and a file for Go's own profile.
package main

import (
	"os"
	"runtime/pprof"
	"sort"
	"strconv"
)

var sink uint64
var kept [][]int

func mix(x uint64) uint64 {
	return (x^x>>7)*0x9e3779b97f4a7c15 + 1 // the hot line
}

//go:noinline
func hot(x uint64) uint64 {
	for i := 0; i < 1500000; i++ {
		x = mix(mix(mix(mix(x))))
	}
	return x
}

//go:noinline
func outer() { sink = hot(sink) }

//go:noinline
func shuffle() {
	numbers := make([]int, 30000)
	for i := range numbers {
		numbers[i] = i * 7919 % 30011
	}
	sort.Ints(numbers)
	kept = append(kept[:0], numbers)
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	if len(os.Args) > 2 {
		file, _ := os.Create(os.Args[2])
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	for i := 0; i < rounds; i++ {
		outer()
		shuffle()
	}
}
