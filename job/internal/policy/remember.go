package policy

import (
	"errors"
	"time"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/glob"
)

// Identity is what makes a Node that registers again the one that left.
type Identity string

const (
	// IdentityMachine asks for the same provider ID or system UUID.
	IdentityMachine Identity = "machine"
	// IdentityName asks only for the same name.
	IdentityName Identity = "name"
)

const day = 24 * time.Hour

// Remember says what is recorded of each node, to restore after it registers again.
type Remember struct {
	// Policy names the policy that holds these settings. It is empty for the defaults.
	Policy  string
	Enabled bool
	// Cordon records the cordon, and the taints that appear while a node has it.
	Cordon bool
	// Annotations adds to people's: long ones, and those of unknown writers.
	Annotations glob.List
	// Ignore adds to the system keys.
	Ignore glob.List
	// Include makes exceptions to the system keys.
	Include  glob.List
	Identity Identity
	// KeepFor is how long a record outlives its node. It is positive.
	KeepFor time.Duration
}

// DefaultRemember returns the settings that apply where no policy gives any.
func DefaultRemember() Remember {
	return Remember{Enabled: true, Identity: IdentityMachine, KeepFor: 30 * day}
}

var (
	rememberFields = []string{"enabled", "annotations", "cordon", "ignore", "include", "identity", "keepFor"}
	identities     = []Identity{IdentityMachine, IdentityName}
)

func (d *draft) readRemember(fields fileMapping) error {
	value := fields.Get("remember")
	if value.IsNull() {
		return nil
	}
	remember := DefaultRemember()
	remember.Policy = d.Name
	d.remember = &remember
	d.rememberLine = value.Line()
	err := value.ReadFields(rememberFields, remember.readBooleans, remember.readPatterns, remember.readIdentity, remember.readKeepFor)
	d.incomplete = d.incomplete || err != nil
	return err
}

func (r *Remember) readBooleans(fields fileMapping) error {
	var enabledErr, cordonErr error
	r.Enabled, enabledErr = fields.Get("enabled").BoolOr(r.Enabled)
	r.Cordon, cordonErr = fields.Get("cordon").BoolOr(r.Cordon)
	return errors.Join(enabledErr, cordonErr)
}

func (r *Remember) readPatterns(fields fileMapping) error {
	var annotationsErr, ignoreErr, includeErr error
	r.Annotations, annotationsErr = parseKeyPatterns(fields, "annotations")
	r.Ignore, ignoreErr = parseKeyPatterns(fields, "ignore")
	r.Include, includeErr = parseKeyPatterns(fields, "include")
	return errors.Join(annotationsErr, ignoreErr, includeErr)
}

func (r *Remember) readIdentity(fields fileMapping) (err error) {
	if !fields.Get("identity").IsNull() {
		r.Identity, err = parseChoice(fields, "identity", identities)
	}
	return err
}

func (r *Remember) readKeepFor(fields fileMapping) error {
	value := fields.Get("keepFor")
	if value.IsNull() {
		return nil
	}
	text, err := value.Text()
	if err != nil {
		return err
	}
	r.KeepFor, err = config.ParseDays(text)
	switch {
	case err != nil:
		return value.Errorf("invalid keepFor %.80q; write whole days, as 30d, or hours and minutes, as 720h or 1h30m", text)
	case r.KeepFor <= 0:
		return value.Errorf(`keepFor must be positive; to record nothing, write "enabled: false"`)
	default:
		return nil
	}
}
