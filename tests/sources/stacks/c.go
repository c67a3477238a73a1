package main

/*
void c_outer(void);
void c_calling_back(int depth);
*/
import "C"

func init() {
	jobs["c"] = callC
	jobs["callback"] = func() { C.c_calling_back(1) }
}

//go:noinline
func callC() {
	C.c_outer()
}

// It goes through C once more, and then works in both languages on a stack that has moved.
//
//export calledBack
func calledBack(depth C.int) {
	if depth > 0 {
		C.c_calling_back(depth - 1)
		return
	}
	descend(100)
	leaf(500000)
	C.c_outer()
}
