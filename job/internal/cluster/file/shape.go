package file

// shape says what to keep of each member of an object. The shape of an array is that of its elements.
// A member that it does not name is dropped, unless it has an entry for [others].
type shape map[string]shape

const others = "*"

// whole is the empty shape, which keeps everything.
var whole = shape{}

// of returns nil for a member that is dropped.
func (s shape) of(name string) shape {
	if len(s) == 0 {
		return whole
	}
	if member, named := s[name]; named {
		return member
	}
	return s[others]
}

var (
	containerShape       = shape{"name": whole, "command": whole, "args": whole, "env": whole, "ports": whole, "restartPolicy": whole}
	containerStatusShape = shape{"name": whole, "state": whole, "ready": whole, "restartCount": whole, "containerID": whole}

	// itemShape serves every kind, since an item's kind is not known before it has been read.
	// It must keep all that package decode keeps, and what the pod check reads of a template.
	itemShape = shape{
		others: whole,
		"metadata": {
			others: whole,
			"managedFields": {
				others: whole,
				"fieldsV1": {
					"f:metadata": {"f:labels": whole, "f:annotations": whole},
					"f:spec":     {"f:taints": whole, "f:unschedulable": whole},
				},
			},
		},
		"spec": {
			others: whole, "ephemeralContainers": nil, "securityContext": nil,
			"containers":     containerShape,
			"initContainers": containerShape,
			"volumes":        {"persistentVolumeClaim": whole},
		},
		"status": {
			others: whole, "images": nil, "capacity": nil, "allocatable": nil, "volumesAttached": nil, "volumesInUse": nil, "runtimeHandlers": nil,
			"conditions":            {"type": whole, "status": whole, "lastTransitionTime": whole},
			"nodeInfo":              {"systemUUID": whole, "bootID": whole},
			"containerStatuses":     containerStatusShape,
			"initContainerStatuses": containerStatusShape,
		},
	}
)
