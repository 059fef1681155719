package plugbay

import (
	"bytes"
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"strings"
)

// goroutineID reads the number from "goroutine 7 [running]:", the one place where Go gives it.
func goroutineID() string {
	var header [32]byte
	return string(bytes.Fields(header[:runtime.Stack(header[:], false)])[1])
}

// outcomeOfPanic is called by the deferred function that recovered value, or nil after Goexit.
func outcomeOfPanic(link *Link, value any) outcome {
	what := "runtime.Goexit"
	if value != nil {
		what = fmt.Sprintf("panic: %v", value)
	}
	link.Debugf("%s\n%s", what, debug.Stack())
	return outcome{Failed, []byte(fmt.Sprintf("%s (at %s)", what, placeOfPanic()))}
}

func placeOfPanic() string {
	const ownFrames = 4 // Callers, this, outcomeOfPanic and the deferred function
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(ownFrames, callers[:])])
	for {
		frame, more := frames.Next()
		inRuntime := strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/")
		if !inRuntime || !more {
			return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
		}
	}
}
