package podip

import "github.com/nodemend/nodemend/job/internal/cluster"

// podTexts keeps one copy of what thousands of pods repeat.
type podTexts struct {
	owners map[cluster.Owner]cluster.Owner
	names  map[string]string
}

func newPodTexts() podTexts {
	return podTexts{owners: map[cluster.Owner]cluster.Owner{}, names: map[string]string{}}
}

func (t podTexts) share(pod *cluster.Pod) {
	pod.Owner = firstCopy(t.owners, pod.Owner)
	pod.Namespace = firstCopy(t.names, pod.Namespace)
	pod.Revision = firstCopy(t.names, pod.Revision)
	for i := range pod.AddressReaders {
		reader := &pod.AddressReaders[i]
		reader.Container = firstCopy(t.names, reader.Container)
	}
}

// firstCopy returns the equal value that it was given first.
func firstCopy[T comparable](seen map[T]T, value T) T {
	if first, known := seen[value]; known {
		return first
	}
	seen[value] = value
	return value
}
