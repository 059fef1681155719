package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

func (e enclosing) describeStruct(t reflect.Type) (*Schema, error) {
	s := &Schema{Type: "object", Properties: map[string]*Schema{}, Additional: false}
	for i := 0; i < t.NumField(); i++ {
		if err := e.addField(s, t.Field(i)); err != nil {
			return nil, fmt.Errorf("field %s: %w", t.Field(i).Name, err)
		}
	}
	return s, nil
}

func (e enclosing) addField(object *Schema, field reflect.StructField) error {
	tag := field.Tag.Get("json")
	name, options, _ := strings.Cut(tag, ",")
	hasOption := func(option string) bool { return strings.Contains(","+options+",", ","+option+",") }
	if tag == "-" || (!field.IsExported() && !field.Anonymous) {
		return nil
	}
	s, err := e.describe(field.Type)
	if err != nil {
		return err
	}
	if field.Anonymous && name == "" && s.Properties != nil {
		return object.embed(s)
	}
	if name == "" {
		name = field.Name
	}
	if hasOption("string") {
		s = &Schema{Type: "string"}
	}
	if err := s.applyTags(field); err != nil {
		return err
	}
	if s.Default == nil && field.Type.Kind() != reflect.Pointer && !hasOption("omitempty") && !hasOption("omitzero") {
		object.Required = append(object.Required, name)
	}
	return object.addProperty(name, s)
}

func (s *Schema) embed(embedded *Schema) error {
	s.Required = append(s.Required, embedded.Required...)
	for name, property := range embedded.Properties {
		if err := s.addProperty(name, property); err != nil {
			return err
		}
	}
	return nil
}

func (s *Schema) addProperty(name string, property *Schema) error {
	if s.Properties[name] != nil {
		return fmt.Errorf("two fields have the name %q", name)
	}
	s.Properties[name] = property
	return nil
}

func (s *Schema) applyTags(field reflect.StructField) (err error) {
	s.Description = field.Tag.Get("description")
	s.Pattern = field.Tag.Get("pattern")
	s.WriteOnly = field.Tag.Get("secret") == "true"
	for key, bound := range map[string]*json.Number{"minimum": &s.Minimum, "maximum": &s.Maximum} {
		if text, found := field.Tag.Lookup(key); found && json.Unmarshal([]byte(text), bound) != nil {
			return fmt.Errorf("its %s %q is not a number", key, text)
		}
	}
	if text, found := field.Tag.Lookup("default"); found {
		if s.Default, err = s.literal(text, field.Type); err != nil {
			return fmt.Errorf("its default: %w", err)
		}
	}
	if choices, found := field.Tag.Lookup("enum"); found {
		for _, text := range strings.Split(choices, ",") {
			choice, err := s.literal(text, field.Type)
			if err != nil {
				return fmt.Errorf("its enum: %w", err)
			}
			s.Enum = append(s.Enum, choice)
		}
	}
	return nil
}

// literal reads a value from a tag, where a string is bare and anything else is JSON.
func (s *Schema) literal(text string, t reflect.Type) (json.RawMessage, error) {
	value := []byte(text)
	if s.Type == "string" {
		value, _ = json.Marshal(text) // a string always has JSON
	}
	return value, s.Decode(value, reflect.New(t).Interface())
}
