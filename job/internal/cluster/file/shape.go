package file

// shape says which members of an object to keep. The shape of an array is that of its
// elements. A nil shape keeps everything, and so does a shape for a member that it does not name.
type shape struct {
	members map[string]*shape
	// closed drops the members that are not named.
	closed bool
}

var dropped = &shape{}

type members = map[string]*shape

func only(names ...string) *shape {
	s := &shape{members: members{}, closed: true}
	for _, name := range names {
		s.members[name] = nil
	}
	return s
}

func without(names ...string) *shape {
	s := &shape{members: members{}}
	for _, name := range names {
		s.members[name] = dropped
	}
	return s
}

func (s *shape) with(inner members) *shape {
	for name, member := range inner {
		s.members[name] = member
	}
	return s
}

func (s *shape) of(name string) *shape {
	if s == nil {
		return nil
	}
	member, named := s.members[name]
	if !named && s.closed {
		return dropped
	}
	return member
}

var (
	containerShape       = only("name", "command", "args", "env", "ports", "restartPolicy")
	containerStatusShape = only("name", "state", "ready", "restartCount", "containerID")

	// itemShape serves every kind, since an item's kind is not known before it has been read.
	// It must keep all that package decode keeps, and what the pod check reads of a template.
	itemShape = without().with(members{
		"metadata": without().with(members{
			"managedFields": only("manager").with(members{
				"fieldsV1": only().with(members{
					"f:metadata": only("f:labels", "f:annotations"),
					"f:spec":     only("f:taints", "f:unschedulable"),
				}),
			}),
		}),
		"spec": without("ephemeralContainers", "securityContext").with(members{
			"containers":     containerShape,
			"initContainers": containerShape,
			"volumes":        only("persistentVolumeClaim"),
		}),
		"status": without("images", "capacity", "allocatable", "volumesAttached", "volumesInUse", "runtimeHandlers").with(members{
			"conditions":            only("type", "status"),
			"nodeInfo":              only("systemUUID", "bootID"),
			"containerStatuses":     containerStatusShape,
			"initContainerStatuses": containerStatusShape,
		}),
	})
)
