// Package schema derives a JSON Schema from a Go type, and decodes the JSON that it accepts.
package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"
)

// Schema is a JSON Schema. The zero Schema accepts anything.
type Schema struct {
	Type        string             `json:"type,omitempty"`
	Description string             `json:"description,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	// Additional is false for a struct, and the *Schema of the values for a map.
	Additional any               `json:"additionalProperties,omitempty"`
	Items      *Schema           `json:"items,omitempty"`
	Default    json.RawMessage   `json:"default,omitempty"`
	Enum       []json.RawMessage `json:"enum,omitempty"`
	Minimum    json.Number       `json:"minimum,omitempty"`
	Maximum    json.Number       `json:"maximum,omitempty"`
	Pattern    string            `json:"pattern,omitempty"`
	WriteOnly  bool              `json:"writeOnly,omitempty"`

	isDuration bool
}

// OfObject describes a struct or a map.
func OfObject(t reflect.Type) (*Schema, error) {
	s, err := enclosing{}.describe(t)
	if err == nil && s.Type != "object" {
		return nil, fmt.Errorf("%v is not a struct or a map", t)
	}
	return s, err
}

// enclosing holds the types that are being described, to find one that holds itself.
type enclosing map[reflect.Type]bool

func (e enclosing) describe(t reflect.Type) (*Schema, error) {
	if s := describeCustom(t); s != nil {
		return s, nil
	}
	if e[t] {
		return nil, fmt.Errorf("%v holds itself; use json.RawMessage there", t)
	}
	e[t] = true
	defer delete(e, t)

	zero := reflect.Zero(t)
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return &Schema{Type: "boolean"}, nil
	case kind == reflect.String, kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &Schema{Type: "string"}, nil
	case zero.CanInt(), zero.CanUint():
		return describeInteger(t.Bits(), zero.CanInt()), nil
	case zero.CanFloat():
		return &Schema{Type: "number"}, nil
	case kind == reflect.Interface && t.NumMethod() == 0:
		return &Schema{}, nil
	case kind == reflect.Pointer:
		return e.describe(t.Elem())
	case kind == reflect.Slice:
		items, err := e.describe(t.Elem())
		return &Schema{Type: "array", Items: items}, err
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		values, err := e.describe(t.Elem())
		return &Schema{Type: "object", Additional: values}, err
	case kind == reflect.Struct:
		return e.describeStruct(t)
	}
	return nil, fmt.Errorf("%v has no JSON Schema", t)
}

// describeCustom is for types that are not read as their kind is.
func describeCustom(t reflect.Type) *Schema {
	switch reflect.New(t).Interface().(type) {
	case *time.Duration:
		return &Schema{Type: "string", isDuration: true}
	case *time.Time:
		return &Schema{Type: "string"}
	case *json.Number:
		return &Schema{Type: "number"}
	case json.Unmarshaler:
		return &Schema{}
	case encoding.TextUnmarshaler:
		return &Schema{Type: "string"}
	}
	return nil
}

func describeInteger(bits int, isSigned bool) *Schema {
	s := &Schema{Type: "integer"}
	switch {
	case !isSigned:
		s.Minimum = "0"
		if bits < 64 {
			s.Maximum = json.Number(strconv.FormatUint(math.MaxUint64>>(64-bits), 10))
		}
	case bits < 64:
		s.Minimum = json.Number(strconv.FormatInt(math.MinInt64>>(64-bits), 10))
		s.Maximum = json.Number(strconv.FormatInt(math.MaxInt64>>(64-bits), 10))
	}
	return s
}
