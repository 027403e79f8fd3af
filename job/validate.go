package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodemend/nodemend/job/internal/check"
)

func validateCommand(_ context.Context, inv *invocation) error {
	if len(inv.operands) > 0 {
		if inv.Policy = inv.operands[0]; inv.Policy == "" {
			return check.BadInput(errors.New("validate: the file name is empty"))
		}
	}
	policies, err := inv.loadPolicy()
	if err != nil {
		return err
	}
	text := "The settings are valid.\nPolicy:  " + describePolicies(policies) + "\n"
	if policies != nil {
		text += "policyDigest: " + policies.Digest() + "\n"
	}
	_, err = fmt.Fprint(inv.stdout, text)
	return err
}
