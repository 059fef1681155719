// Package plugbay writes Plugbay agents and tools in Go.
//
// A plugin is a main package that calls Register or RegisterTool in an init function, and is built
// with go build -buildmode=c-shared.
//
// An agent's methods run one at a time, so its fields need no locks. A handler gives up its turn
// only where it waits through its Context, as in Ask and Sleep.
package plugbay
