// stacks SECONDS JOB...: spends that long on each job. With PROFILE set, Go profiles it too.
package main

import (
	"os"
	"runtime/pprof"
	"strconv"
	"time"
)

var jobs = map[string]func(){"leaf": leafCaller, "allocate": allocate, "grow": grow, "clock": clock}
var kept [4096][]byte

//go:noinline
func leaf(count int) (sum int) {
	for i := 0; i < count; i++ {
		sum += i ^ sum
	}
	return
}

//go:noinline
func leafCaller() {
	leaf(1000000)
}

//go:noinline
func allocate() {
	for i := range kept {
		kept[i] = make([]byte, 64+i*16)
	}
}

//go:noinline
func descend(depth int) byte {
	var room [1024]byte
	if room[depth] = 1; depth > 0 {
		room[0] = descend(depth - 1)
	}
	return room[depth/2]
}

//go:noinline
func grow() {
	done := make(chan byte)
	go func() { done <- descend(100) }()
	<-done
}

//go:noinline
func clock() {
	for i := 0; i < 1000; i++ {
		time.Now()
	}
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	if file, err := os.Create(os.Getenv("PROFILE")); err == nil {
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	for _, name := range os.Args[2:] {
		for start := time.Now(); time.Since(start).Seconds() < seconds; {
			jobs[name]()
		}
	}
}
