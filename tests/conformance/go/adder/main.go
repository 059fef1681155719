// Adder is the tool that tests/conformance/README.md describes.
package main

import (
	"errors"

	"plugbay"
)

type terms struct {
	A int64 `json:"a"`
	B int64 `json:"b" default:"1"`
}

func add(_ *plugbay.Context, args terms) (int64, error) {
	if args.A < 0 {
		return 0, errors.New("a is negative")
	}
	return args.A + args.B, nil
}

func init() {
	plugbay.RegisterTool(plugbay.Plugin{Name: "adder", Version: "1.0.0", Description: "Adds two numbers."}, add)
}

func main() {}
