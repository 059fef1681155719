package plugbay

// #include "calls.h"
import "C"

import (
	"bytes"
	"runtime/cgo"
	"sync"
)

// The host's calls. Go locks each to the host's thread, and none runs the user's code itself:
// runtime.Goexit there would end the process.

var describeOnce sync.Once

//export plugbayGoDescribe
func plugbayGoDescribe(descriptor *C.plugbay_plugin) {
	describeOnce.Do(func() {
		descriptor.name = keptForever(registered.Name)
		descriptor.version = keptForever(registered.Version)
		descriptor.metadata = keptForever(registered.metadata)
		descriptor.config_schema = keptForever(registered.configSchema)
		if registered.Blocking {
			descriptor.flags |= C.PLUGBAY_BLOCKS
		}
		if registered.saves {
			descriptor.state_version = C.uint32_t(registered.StateVersion)
		} else {
			descriptor.save, descriptor.restore = nil, nil
		}
	})
}

//export plugbayGoInit
func plugbayGoInit(setup *C.plugbay_setup, handle *C.uintptr_t, out *C.plugbay_output) C.plugbay_status {
	in := newInstance(host{C.caller{setup.host, setup.self}}, textOf(setup.name), setup.generation == 0)
	ended := in.initialize(bytesOf(setup.config))
	if ended.status == statusOK {
		*handle = C.uintptr_t(cgo.NewHandle(in))
	} else {
		in.end()
	}
	return report(ended, out)
}

//export plugbayGoDestroy
func plugbayGoDestroy(handle C.uintptr_t) {
	instanceOf(handle).end()
	cgo.Handle(handle).Delete()
}

//export plugbayGoDeliver
func plugbayGoDeliver(handle C.uintptr_t, raw *C.plugbay_message, out *C.plugbay_output) C.plugbay_status {
	switch raw.kind {
	case C.PLUGBAY_MAIL, C.PLUGBAY_TIMER:
		return report(instanceOf(handle).begin(messageOf(raw)), out)
	case C.PLUGBAY_REPLY, C.PLUGBAY_WAKE:
		instanceOf(handle).proceed(messageOf(raw))
	}
	return C.PLUGBAY_OK
}

//export plugbayGoInterrupt
func plugbayGoInterrupt(handle C.uintptr_t, task C.plugbay_id) {
	instanceOf(handle).interrupt(idOf(task))
}

//export plugbayGoStart
func plugbayGoStart(handle C.uintptr_t, out *C.plugbay_output) C.plugbay_status {
	return report(callHook(instanceOf(handle), Starter.Start), out)
}

//export plugbayGoPause
func plugbayGoPause(handle C.uintptr_t, out *C.plugbay_output) C.plugbay_status {
	return report(callHook(instanceOf(handle), Pauser.Pause), out)
}

//export plugbayGoResume
func plugbayGoResume(handle C.uintptr_t, out *C.plugbay_output) C.plugbay_status {
	return report(callHook(instanceOf(handle), Resumer.Resume), out)
}

//export plugbayGoStop
func plugbayGoStop(handle C.uintptr_t, reason C.int32_t, out *C.plugbay_output) C.plugbay_status {
	return report(instanceOf(handle).stop(StopReason(reason)), out)
}

//export plugbayGoHealth
func plugbayGoHealth(handle C.uintptr_t, out *C.plugbay_output) C.plugbay_status {
	return report(instanceOf(handle).health(), out)
}

//export plugbayGoStats
func plugbayGoStats(handle C.uintptr_t, out *C.plugbay_output) C.plugbay_status {
	return report(instanceOf(handle).stats(), out)
}

//export plugbayGoSave
func plugbayGoSave(handle C.uintptr_t, out *C.plugbay_output) C.plugbay_status {
	return report(instanceOf(handle).save(), out)
}

//export plugbayGoRestore
func plugbayGoRestore(handle C.uintptr_t, version C.uint32_t, state C.plugbay_bytes, out *C.plugbay_output) C.plugbay_status {
	return report(instanceOf(handle).restore(bytesOf(state), uint32(version)), out)
}

//export plugbayGoCollect
func plugbayGoCollect(text C.uintptr_t, more C.plugbay_bytes) {
	cgo.Handle(text).Value().(*bytes.Buffer).Write(borrowed(more))
}

func instanceOf(handle C.uintptr_t) *instance {
	return cgo.Handle(handle).Value().(*instance)
}

func report(ended outcome, out *C.plugbay_output) C.plugbay_status {
	if len(ended.output) > 0 {
		C.call_write(out, lent(ended.output))
	}
	return C.plugbay_status(ended.status)
}

func keptForever(text string) C.plugbay_bytes {
	return C.plugbay_bytes{data: C.CString(text), size: C.uint64_t(len(text))}
}
