package plugbay

import (
	"errors"
	"fmt"
	"reflect"

	"plugbay/internal/schema"
)

// Plugin describes a library to the host. Only Name and Version are required.
type Plugin struct {
	Name        string
	Version     string
	Description string
	Role        string // unless the manifest gives another
	Tags        []string
	Protocols   []string // the message protocols that it speaks

	// Inputs and Outputs name its ports. Once a list is not nil, other ports are errors.
	Inputs, Outputs []string

	Effects    bool // it changes something outside the host, so its mail is never fed to it twice
	Repeatable bool // those effects do no harm when they happen twice
	Blocking   bool // its handlers wait on I/O, so it runs on a pool of its own

	StateVersion uint32 // of what Save writes; zero means 1
}

// Register makes the struct A this library's agent. Each instance begins as a zero A.
// Call it once, in an init function.
func Register[A any, Pointer interface {
	*A
	Agent
}](plugin Plugin) {
	register(plugin, plugin.metadataObject(), func() Agent { return Pointer(new(A)) }, nil)
}

// definition is what was registered.
type definition struct {
	Plugin
	create       func() Agent
	metadata     string
	config       *schema.Schema
	configSchema string
	saves        bool
	// plugbay_entry cannot fail, so a mistake is reported when an instance is made.
	mistake error
}

var registered = definition{
	Plugin:  Plugin{Name: "unregistered", Version: "0"},
	mistake: errors.New("no init function calls plugbay.Register or plugbay.RegisterTool; main never runs"),
}

func register(plugin Plugin, metadata map[string]any, create func() Agent, mistake error) {
	if registered.create != nil {
		registered.mistake = fmt.Errorf("a library holds one plugin, but it registers %q and %q", registered.Name, plugin.Name)
		return
	}
	if plugin.StateVersion == 0 {
		plugin.StateVersion = 1
	}
	registered = definition{Plugin: plugin, create: create, mistake: mistake}
	if mistake == nil {
		registered.mistake = registered.inspect(metadata)
	}
}

func (d *definition) inspect(metadata map[string]any) error {
	text, err := encode(metadata)
	if err != nil {
		return err
	}
	d.metadata = string(text)
	agent := d.create()
	_, d.saves = agent.(Saver)
	if configurable, ok := agent.(Configurable); ok {
		if err := d.inspectConfig(configurable.Config()); err != nil {
			return fmt.Errorf("its config: %w", err)
		}
	}
	return checkMethods(reflect.TypeOf(agent))
}

func (d *definition) inspectConfig(config any) (err error) {
	pointer := reflect.ValueOf(config)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return errors.New("Config must return a pointer to a field of the agent")
	}
	if d.config, err = schema.OfObject(pointer.Type().Elem()); err != nil {
		return err
	}
	text, err := encode(d.config)
	d.configSchema = string(text)
	return err
}

func (p Plugin) metadataObject() map[string]any {
	metadata := map[string]any{"effects": p.Effects, "repeatable": p.Repeatable}
	for key, text := range map[string]string{"description": p.Description, "role": p.Role} {
		if text != "" {
			metadata[key] = text
		}
	}
	if p.Protocols != nil {
		metadata["protocols"] = p.Protocols
	}
	metadata["capabilities"] = declared(map[string][]string{"tags": p.Tags})
	metadata["ports"] = declared(map[string][]string{"inputs": p.Inputs, "outputs": p.Outputs})
	return metadata
}

func declared(lists map[string][]string) map[string][]string {
	for key, list := range lists {
		if list == nil {
			delete(lists, key)
		}
	}
	return lists
}
