package roles

import (
	"path"
	"reflect"
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// rule is an RBAC PolicyRule. It allows each of its verbs on each of its resources and names.
type rule struct {
	APIGroups     []string       `yaml:"apiGroups,flow"`
	Resources     []string       `yaml:"resources,flow"`
	Verbs         []cluster.Verb `yaml:"verbs,flow"`
	ResourceNames []string       `yaml:"resourceNames,omitempty"`
}

// rulesFor returns few rules that allow exactly these permissions.
//
// It starts with a rule for each, and joins only rules that differ in a single
// list. Such a join allows nothing that one of the two did not.
func rulesFor(permissions cluster.Permissions) []rule {
	var rules []rule
	for _, p := range permissions {
		single := rule{
			APIGroups: []string{p.On.Group},
			Resources: []string{path.Join(p.On.Plural, p.On.Subresource)},
			Verbs:     []cluster.Verb{p.Verb},
		}
		if p.On.Name != "" {
			single.ResourceNames = []string{p.On.Name}
		}
		rules = append(rules, single)
	}
	rules = join(rules, func(r *rule) *[]cluster.Verb { return &r.Verbs })
	rules = join(rules, func(r *rule) *[]string { return &r.ResourceNames })
	return join(rules, func(r *rule) *[]string { return &r.Resources })
}

// join merges the rules that are equal but for the list that field picks.
func join[T ~string](rules []rule, field func(*rule) *[]T) (joined []rule) {
	for _, next := range rules {
		i := slices.IndexFunc(joined, func(earlier rule) bool {
			// No names means every name, which a list of names cannot hold.
			if (len(earlier.ResourceNames) == 0) != (len(next.ResourceNames) == 0) {
				return false
			}
			*field(&earlier) = *field(&next)
			return reflect.DeepEqual(earlier, next)
		})
		if i < 0 {
			joined = append(joined, next)
			continue
		}
		list := field(&joined[i])
		*list = slices.Concat(*list, *field(&next))
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return joined
}
