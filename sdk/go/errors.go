package plugbay

// #include "abi.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
)

// Status is the type of a failure. It is an error, so errors.Is(err, plugbay.NotFound) tests for
// one, and fmt.Errorf("%w: no name", plugbay.Invalid) makes a failure that keeps it to the caller.
type Status int32

// The statuses of the ABI. The hundreds digit is the family: 1 agent, 2 plugin, 3 bus, 4 config.
const (
	Failed        Status = C.PLUGBAY_FAILED         // the agent's own code failed
	Invalid       Status = C.PLUGBAY_INVALID        // an argument or a payload is not acceptable
	WrongState    Status = C.PLUGBAY_WRONG_STATE    // not allowed at this time or place
	Stopped       Status = C.PLUGBAY_STOPPED        // the agent has stopped
	Crashed       Status = C.PLUGBAY_CRASHED        // the agent has crashed, or is in the error state
	Killed        Status = C.PLUGBAY_KILLED         // its process was killed from outside
	BadPlugin     Status = C.PLUGBAY_BAD_PLUGIN     // a library cannot be found or loaded
	Unsupported   Status = C.PLUGBAY_UNSUPPORTED    // the plugin does not do this
	NotFound      Status = C.PLUGBAY_NOT_FOUND      // nothing has this address
	Full          Status = C.PLUGBAY_FULL           // the outbox or the mailbox is full
	TooLarge      Status = C.PLUGBAY_TOO_LARGE      // past a size limit
	TooDeep       Status = C.PLUGBAY_TOO_DEEP       // requests nest too deep, or wait for themselves
	TimedOut      Status = C.PLUGBAY_TIMED_OUT      // its time ran out
	Cancelled     Status = C.PLUGBAY_CANCELLED      // it was given up
	Closed        Status = C.PLUGBAY_CLOSED         // the calling instance has stopped
	JournalFailed Status = C.PLUGBAY_JOURNAL_FAILED // the message could not be recorded
	OverBudget    Status = C.PLUGBAY_OVER_BUDGET    // the trace has spent its budget
	Denied        Status = C.PLUGBAY_DENIED         // a person did not approve the message
	Unreachable   Status = C.PLUGBAY_UNREACHABLE    // its node does not answer
	BadConfig     Status = C.PLUGBAY_BAD_CONFIG     // the config is not acceptable

	statusOK      Status = C.PLUGBAY_OK
	statusPending Status = C.PLUGBAY_PENDING
)

var statusNames = map[Status]string{
	Failed: "failed", Invalid: "invalid", WrongState: "wrong state", Stopped: "stopped",
	Crashed: "crashed", Killed: "killed", BadPlugin: "bad plugin", Unsupported: "unsupported",
	NotFound: "not found", Full: "full", TooLarge: "too large", TooDeep: "too deep",
	TimedOut: "timed out", Cancelled: "cancelled", Closed: "closed",
	JournalFailed: "journal failed", OverBudget: "over budget", Denied: "denied",
	Unreachable: "unreachable", BadConfig: "bad config",
}

// Error returns the name of the status.
func (s Status) Error() string {
	if name, known := statusNames[s]; known {
		return name
	}
	return fmt.Sprintf("status %d", int32(s))
}

// Error is a failure that the host or another agent reported.
type Error struct {
	Status Status
	Reason string
}

// Error returns the reason.
func (e *Error) Error() string { return e.Reason }

// Unwrap returns the status, for errors.Is and errors.As.
func (e *Error) Unwrap() error { return e.Status }

// StatusOf returns the status in err's chain. Without one, the errors of package context give
// TimedOut and Cancelled, any other gives Failed, and nil gives zero.
func StatusOf(err error) Status {
	var status Status
	switch {
	case err == nil:
		return statusOK
	case errors.As(err, &status) && status >= Failed:
		return status
	case errors.Is(err, context.DeadlineExceeded):
		return TimedOut
	case errors.Is(err, context.Canceled):
		return Cancelled
	}
	return Failed
}

// outcome is what a call gives back to the host: its result, or the reason it failed.
type outcome struct {
	status Status
	output []byte
}

func outcomeOf(err error) outcome {
	if err == nil {
		return outcome{}
	}
	return outcome{StatusOf(err), []byte(err.Error())}
}
