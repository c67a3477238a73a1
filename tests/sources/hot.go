package main

import "time"

type Ledger struct{ sum int }

//go:noinline
func (ledger *Ledger) Settle() {
	for i := 0; i < 1000000; i++ {
		ledger.sum += i
	}
}

func main() {
	ledger := &Ledger{}
	for start := time.Now(); time.Since(start) < time.Second/2; {
		ledger.Settle()
	}
}
