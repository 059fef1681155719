package plugbay

// #include "abi.h"
import "C"

import (
	"fmt"
	"reflect"
	"strings"
)

// Agent handles mail. An error or a panic fails that message alone, and goes to its caller.
//
// An agent may also implement any of the other interfaces of this package.
type Agent interface {
	Handle(ctx *Context, msg *Message) error
}

// Ticker handles the ticks of its timers, which otherwise go to Handle.
type Ticker interface {
	Tick(ctx *Context, tick *Message) error
}

// Configurable has a typed config. Config returns a pointer to a struct, whose type gives the JSON
// Schema that a manifest is held to, and which is filled before Init.
type Configurable interface {
	Config() any
}

// Initializer prepares itself. Init may not send or set timers, and takes nothing exclusive such
// as a port, since an older instance may still be serving.
type Initializer interface {
	Init(ctx *Context) error
}

// Starter is told when it begins to run, which is also after each reload and restart.
type Starter interface {
	Start(ctx *Context) error
}

// Pauser is told when it is paused.
type Pauser interface {
	Pause(ctx *Context) error
}

// Resumer is told when a pause ends.
type Resumer interface {
	Resume(ctx *Context) error
}

// Stopper is told when it stops, if Start succeeded. Only at StopFinal may Stop ask or sleep.
type Stopper interface {
	Stop(ctx *Context, reason StopReason) error
}

// StopReason says why an instance stops.
type StopReason int32

// The reasons to stop.
const (
	StopFinal   StopReason = C.PLUGBAY_STOP_FINAL   // its work is over, so final reports are due
	StopFailure StopReason = C.PLUGBAY_STOP_FAILURE // it has failed
	StopReload  StopReason = C.PLUGBAY_STOP_RELOAD  // a new instance takes over
	StopSuspend StopReason = C.PLUGBAY_STOP_SUSPEND // the next host will go on with its work
)

// HealthChecker tells plugbay ps what is wrong with it, or nil.
type HealthChecker interface {
	Health() error
}

// StatsReporter gives plugbay ps a value whose JSON is an object.
type StatsReporter interface {
	Stats() any
}

// Saver keeps its state through a reload, a restart or a recovery. Save is called often, between
// tasks, and Restore between Init and Start.
type Saver interface {
	Save() ([]byte, error)
	Restore(state []byte) error
}

// Migrator restores the state of a build with another StateVersion, which is otherwise refused.
type Migrator interface {
	Migrate(state []byte, version uint32) error
}

var optionalInterfaces = []any{
	(*Ticker)(nil), (*Configurable)(nil), (*Initializer)(nil), (*Starter)(nil), (*Pauser)(nil),
	(*Resumer)(nil), (*Stopper)(nil), (*HealthChecker)(nil), (*StatsReporter)(nil), (*Saver)(nil),
	(*Migrator)(nil),
}

// checkMethods finds a hook that would never be called, such as a Save with the wrong signature.
func checkMethods(agent reflect.Type) error {
	for _, pointer := range optionalInterfaces {
		wanted := reflect.TypeOf(pointer).Elem()
		if agent.Implements(wanted) {
			continue
		}
		for i := 0; i < wanted.NumMethod(); i++ {
			name := wanted.Method(i).Name
			if _, found := agent.MethodByName(name); found {
				return fmt.Errorf("%v has a method %s, but does not implement %v, which needs %s",
					agent, name, wanted, methodsOf(wanted))
			}
		}
	}
	return nil
}

func methodsOf(kind reflect.Type) string {
	listed := make([]string, kind.NumMethod())
	for i := range listed {
		listed[i] = kind.Method(i).Name + strings.TrimPrefix(kind.Method(i).Type.String(), "func")
	}
	return strings.Join(listed, " and ")
}
