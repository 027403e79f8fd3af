package policy

// combine makes one Set of the policies, if they have no error and can be loaded together.
func (r *reading) combine() (*Set, error) {
	drafts, nodesErr := mergeNodes(r.drafts)
	drafts, namesErr := distinctPolicies(drafts)
	remember, rememberErr := singleRemember(drafts)
	complete := !r.incomplete && namesErr == nil
	r.errs.Add(nodesErr, namesErr, rememberErr)
	r.errs.Add(checkStableSelectors(drafts, remember, complete && rememberErr == nil), checkWorkloads(drafts, complete))

	set := &Set{Remember: remember, leftOut: r.leftOut}
	for _, policy := range drafts {
		set.Policies = append(set.Policies, policy.Policy)
		set.places = append(set.places, policy.places...)
	}
	if len(r.errs) == 0 {
		return set, nil
	}
	// Conflicts alone never stop a load. Here there is no Set to ask for them later.
	_, conflicts := set.Conflicts()
	r.errs.Add(conflicts)
	return nil, bounded(r.errs)
}

// distinctPolicies drops each policy whose name is taken. It is probably a copy, and would clash in every part.
func distinctPolicies(drafts []draft) (distinct []draft, err error) {
	byName := map[string]place{}
	err = each(drafts, func(policy draft) error {
		at := place{policy.Source, policy.line}
		if first, taken := byName[policy.Name]; taken && policy.Name != "" {
			return at.errorf("duplicate policy name %q, first at %s; rename one, or put their rules into one policy", policy.Name, first)
		}
		byName[policy.Name] = at
		distinct = append(distinct, policy)
		return nil
	})
	return distinct, err
}

func singleRemember(drafts []draft) (*Remember, error) {
	var holder draft
	err := each(drafts, func(policy draft) error {
		if policy.remember == nil {
			return nil
		}
		if holder.remember != nil {
			return place{policy.Source, policy.rememberLine}.errorf(
				"only one policy may have remember, since it applies to every node, and %q has it at %s:%d",
				holder.Name, holder.Source, holder.rememberLine)
		}
		holder = policy
		return nil
	})
	return holder.remember, err
}
