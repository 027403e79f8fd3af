package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
)

const (
	format        = 1
	formatKey     = "format"
	sectionSuffix = ".json"
)

// ErrTooLarge is a record that the ledger has no room for.
var ErrTooLarge = errors.New("too large for the ledger")

// DamageError is a shard that must be neither trusted nor overwritten. It says how to get out of that.
type DamageError struct{ text string }

func (e *DamageError) Error() string { return e.text }

// shard is one ConfigMap. It keeps sections that this version does not know as they are.
type shard struct {
	namespace, name string
	// stored is the ConfigMap's metadata as last read or written, or nil if there is none.
	stored   *metav1.ObjectMeta
	sections map[Section]records
	bytes    int
	changed  bool
	// unanswered is the data of a write that may have landed.
	unanswered map[string]string
	damage     error
	// counts is the record of countSection, decoded.
	counts map[Section]int
}

func isNewer(formatText string) bool {
	number, err := strconv.Atoi(formatText)
	return err == nil && number > format
}

func newerError(namespace, name, formatText string) error {
	return &DamageError{fmt.Sprintf("ledger shard %s/%s has format %s, but this nodemend reads up to %d, so it leaves those records alone; "+
		"upgrade nodemend, or give up the records with: %s", namespace, name, formatText, format, deleteCommand(namespace, name))}
}

func deleteCommand(namespace, name string) string {
	return text.Command("kubectl -n %s delete configmap %s", namespace, name)
}

func (s *shard) markDamaged(cause error) {
	if s.damage == nil {
		s.damage = &DamageError{fmt.Sprintf("ledger shard %s/%s is damaged (%v), so nothing is removed or restored for the objects in it; "+
			"put back a copy, or give up its records with: %s", s.namespace, s.name, cause, deleteCommand(s.namespace, s.name))}
	}
}

func (s *shard) load(object *corev1.ConfigMap) {
	s.keepMetadata(object)
	switch found := object.Data[formatKey]; {
	case isNewer(found):
		s.damage = newerError(s.namespace, s.name, found)
		return
	case found != strconv.Itoa(format):
		s.markDamaged(fmt.Errorf("its format is %.20q", found))
	case len(object.BinaryData) > 0:
		s.markDamaged(errors.New("it holds binary data"))
	}
	for _, key := range slices.Sorted(maps.Keys(object.Data)) {
		if key == formatKey {
			continue
		}
		name, isSection := strings.CutSuffix(key, sectionSuffix)
		section, isObject := parseRecords(object.Data[key])
		if !isSection || !isObject {
			s.markDamaged(fmt.Errorf("%s is not a JSON object of records", key))
			return
		}
		s.sections[Section(name)] = section
		s.bytes += section.bytes()
	}
}

// keepMetadata lets a write keep the labels and annotations that others have added.
func (s *shard) keepMetadata(object *corev1.ConfigMap) {
	s.stored = new(object.ObjectMeta)
	s.stored.ManagedFields = nil
}

// put stores a record, or removes it if its text is empty, whatever the room.
func (s *shard) put(section Section, name, text string) {
	s.bytes += sizeOf(name, text) - s.sizeOf(section, name)
	s.sections[section] = s.sections[section].with(name, text)
}

func (s *shard) sizeOf(section Section, name string) int {
	return sizeOf(name, s.sections[section].find(name))
}

func (s *shard) data() map[string]string {
	data := map[string]string{formatKey: strconv.Itoa(format)}
	for name, section := range s.sections {
		if len(section) > 0 {
			data[string(name)+sectionSuffix] = section.encode()
		}
	}
	return data
}

func (s *shard) save(ctx context.Context, client *cluster.Client) error {
	if s.unanswered != nil {
		if _, err := s.landed(ctx, client); err != nil {
			return err
		}
	}
	object := &corev1.ConfigMap{Data: s.data()}
	var err error
	if s.stored == nil {
		object.ObjectMeta = metav1.ObjectMeta{Name: s.name, Labels: map[string]string{Label: "true"}}
		object, err = cluster.Create(ctx, client, cluster.ConfigMaps.In(s.namespace), object)
	} else {
		object.ObjectMeta = *s.stored
		if !metav1.HasLabel(object.ObjectMeta, Label) {
			metav1.SetMetaDataLabel(&object.ObjectMeta, Label, "true")
		}
		object, err = cluster.Update(ctx, client, cluster.ConfigMaps.Named(s.namespace, s.name), object)
	}
	switch {
	case err == nil:
		s.keepMetadata(object)
	case apierrors.IsAlreadyExists(err):
		return fmt.Errorf("%w; if it has lost its label, put that back with: %s", err,
			text.Command("kubectl -n %s label configmap %s %s=true", s.namespace, s.name, Label))
	case cluster.WasRefused(err):
		return err
	default:
		s.unanswered = s.data()
		if landed, _ := s.landed(ctx, client); !landed {
			return err
		}
	}
	s.changed = false
	return nil
}

// landed finds out what came of the unanswered write, so that the next one has the right resourceVersion.
func (s *shard) landed(ctx context.Context, client *cluster.Client) (bool, error) {
	object, err := cluster.Get[corev1.ConfigMap](ctx, client, cluster.ConfigMaps.Named(s.namespace, s.name))
	if err != nil && !cluster.IsGone(err) {
		return false, err
	}
	landed := err == nil && maps.Equal(object.Data, s.unanswered)
	s.unanswered = nil
	if landed {
		s.keepMetadata(object)
	}
	return landed, nil
}
