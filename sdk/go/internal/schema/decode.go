package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"time"
)

// Decode reads JSON into a pointer to the type that s describes. It fills in defaults and refuses
// unknown fields. The schema's other rules are the host's to check.
func (s *Schema) Decode(data []byte, into any) error {
	data, err := s.rewrite(data)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// rewrite turns JSON that the schema accepts into JSON that encoding/json does.
func (s *Schema) rewrite(data json.RawMessage) (json.RawMessage, error) {
	switch {
	case s.isDuration:
		return nanoseconds(data)
	case s.Type == "integer":
		return plainInteger(data), nil
	case s.Type == "array":
		return s.rewriteArray(data)
	case s.Type == "object":
		return s.rewriteObject(data)
	}
	return data, nil
}

func (s *Schema) rewriteArray(data json.RawMessage) (json.RawMessage, error) {
	var items []json.RawMessage
	err := json.Unmarshal(data, &items)
	if err != nil {
		return nil, err
	}
	for i, item := range items {
		if items[i], err = s.Items.rewrite(item); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	return json.Marshal(items)
}

func (s *Schema) rewriteObject(data json.RawMessage) (json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	err := json.Unmarshal(data, &members)
	if err != nil || members == nil {
		return data, err
	}
	for name, property := range s.Properties {
		if members[name] == nil && property.Default != nil {
			members[name] = property.Default
		}
	}
	for name, value := range members {
		property, isMap := s.Additional.(*Schema)
		if !isMap {
			property = s.Properties[name]
		}
		if property == nil {
			return nil, fmt.Errorf("unknown field %q", name)
		}
		if members[name], err = property.rewrite(value); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return json.Marshal(members)
}

// plainInteger writes 2.0 or 2e0 as 2, and leaves anything else for encoding/json to judge.
func plainInteger(data json.RawMessage) json.RawMessage {
	const precision, widest = 128, 64
	if !bytes.ContainsAny(data, ".eE") {
		return data
	}
	number, _, err := big.ParseFloat(string(data), 10, precision, big.ToNearestEven)
	if err != nil || !number.IsInt() || number.MantExp(nil) > widest {
		return data
	}
	integer, _ := number.Int(nil)
	return integer.Append(nil, 10)
}

func nanoseconds(data json.RawMessage) (json.RawMessage, error) {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return nil, err
	}
	duration, err := time.ParseDuration(text)
	return strconv.AppendInt(nil, int64(duration), 10), err
}
