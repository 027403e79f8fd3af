package memory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// validate looks at what [Backup.add] has not.
func (b *Backup) validate() error {
	if len(b.nodes) == 0 {
		return errors.New("it has no nodes")
	}
	if b.header.Remember == nil {
		return nil
	}
	_, err := b.header.Remember.remember()
	return err
}

// validateNode returns the first thing that no Node could have had.
func validateNode(name string, snapshots []Snapshot) error {
	if len(content.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%.80q is not the name of a node", name)
	}
	for _, snapshot := range snapshots {
		if err := snapshot.validate(); err != nil {
			return fmt.Errorf("node %s: %w", name, err)
		}
	}
	return nil
}

func (s *Snapshot) validate() error {
	if s.UID == "" {
		return errors.New("a record has no uid")
	}
	errs := []error{validateValues(s.Kept), validateValues(s.Left), s.writers.validate()}
	if s.LeftOff != nil {
		errs = append(errs, validateValues(s.LeftOff.Keys), s.LeftOff.validate())
		missed := nodekey.Values{}
		for key := range s.LeftOff.Missed {
			missed[key] = ""
		}
		errs = append(errs, validateValues(missed))
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.Claims), nodekey.Compare) {
		errs = append(errs, validateClaim(key, s.Claims[key]))
	}
	return cmp.Or(errs...)
}

func validateClaim(key nodekey.Key, c *rules.Claim) error {
	for ; c != nil; c = c.Displaced {
		if err := validateValue(key, c.Value); err != nil {
			return err
		}
		if c.Replaced != nil {
			if err := validateValue(key, *c.Replaced); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w writers) validate() error {
	for _, name := range slices.AppendSeq([]nodekey.Writer{w.Usual}, maps.Values(w.Others)) {
		if nodekey.WriterNamed(string(name)) != name {
			return fmt.Errorf("invalid writer %.80q", name)
		}
	}
	return nil
}

func validateValues(values nodekey.Values) error {
	annotationBytes := 0
	for _, key := range slices.SortedFunc(maps.Keys(values), nodekey.Compare) {
		if err := validateValue(key, values[key]); err != nil {
			return err
		}
		if key.Field == report.FieldAnnotation {
			annotationBytes += len(key.Name) + len(values[key])
		}
	}
	if annotationBytes > apivalidation.TotalAnnotationSizeLimitB {
		return fmt.Errorf("its annotations take %d bytes, but a node holds at most %d", annotationBytes, apivalidation.TotalAnnotationSizeLimitB)
	}
	return nil
}

func validateValue(key nodekey.Key, value string) error {
	if key == nodekey.Cordon && value != nodekey.Cordoned {
		return fmt.Errorf("%s: invalid value %.80q", key, value)
	}
	return policy.CheckSyntax(key, value)
}
