package schema

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
)

type Common struct {
	Token string `json:"token" secret:"true"`
}

type point struct {
	X int64 `json:"x" default:"7"`
}

type sample struct {
	Common
	Level   uint8            `json:"level" default:"1" maximum:"9" description:"How loud"`
	Mode    string           `json:"mode" default:"fast" enum:"fast,slow"`
	Wait    time.Duration    `json:"wait" default:"2s"`
	Points  []point          `json:"points,omitempty"`
	Counts  map[string]int16 `json:"counts,omitempty"`
	Ratio   *float64         `json:"ratio"`
	Raw     json.RawMessage  `json:"raw,omitempty"`
	Skipped chan int         `json:"-"`
}

func sampleSchema(t *testing.T) *Schema {
	s, err := OfObject(reflect.TypeOf(sample{}))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAStructGivesItsSchema(t *testing.T) {
	want := `{"type":"object","properties":{` +
		`"counts":{"type":"object","additionalProperties":{"type":"integer","minimum":-32768,"maximum":32767}},` +
		`"level":{"type":"integer","description":"How loud","default":1,"minimum":0,"maximum":9},` +
		`"mode":{"type":"string","default":"fast","enum":["fast","slow"]},` +
		`"points":{"type":"array","items":{"type":"object","properties":{"x":{"type":"integer","default":7}},"additionalProperties":false}},` +
		`"ratio":{"type":"number"},"raw":{},"token":{"type":"string","writeOnly":true},` +
		`"wait":{"type":"string","default":"2s"}},"required":["token"],"additionalProperties":false}`
	if got, err := json.Marshal(sampleSchema(t)); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDecodeFillsDefaultsAndTakesAnyFormOfAnInteger(t *testing.T) {
	text := `{"token": "t", "level": 2.0, "points": [{}, {"x": 9007199254740993.0}], "counts": {"a": -1E2}, "raw": 1.0}`
	want := sample{
		Common: Common{"t"}, Level: 2, Mode: "fast", Wait: 2 * time.Second,
		Points: []point{{7}, {9007199254740993}}, Counts: map[string]int16{"a": -100}, Raw: []byte("1.0"),
	}
	var got sample
	if err := sampleSchema(t).Decode([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDecodeNamesWhatItRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"Token": "t"}`:           `unknown field "Token"`,
		`{"points": [{"y": 1}]}`:   `points: item 0: unknown field "y"`,
		`{"level": 2.5}`:           "level",
		`{"level": 1e999999999}`:   "level",
		`{"points": [{"x":1e19}]}`: "x of type int64",
		`{"wait": "soon"}`:         "wait: time: invalid duration",
		`{} {}`:                    "after top-level value",
	} {
		if err := sampleSchema(t).Decode([]byte(text), &sample{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

type tree struct{ Children []tree }

func TestATypeWithoutASchemaIsRefused(t *testing.T) {
	for want, value := range map[string]any{
		"int is not a struct":                      0,
		"field Children: schema.tree holds itself": tree{},
		"field F: func() has no JSON Schema":       struct{ F func() }{},
		"field N: its default": struct {
			N int `default:"one"`
		}{},
		`field N: its minimum "few"`: struct {
			N int `minimum:"few"`
		}{},
	} {
		if _, err := OfObject(reflect.TypeOf(value)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
