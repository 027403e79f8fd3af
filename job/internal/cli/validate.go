package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

var validateCommand = command{
	name:     "validate",
	operands: operands{usage: "[FILE]", max: 1, isPath: true},
	summary:  "Check the settings and the policy without a cluster.",
	details: `It takes every flag of run, and prints the policyDigest that approve asks for.
FILE is a policy, Node manifests, a folder of those, or the rendered ConfigMap.
It lists every error with its line, also rules that must conflict, and then exits with 2.`,
	example: `nodemend validate policy.yaml
nodemend validate nodes/ -o json | jq .errors`,
	flags:      []string{"checks", "policy", "output"},
	usesChecks: true,
	do:         validate,
}

// validation is what validate prints as JSON.
type validation struct {
	Kind  string `json:"kind"`
	Valid bool   `json:"valid"`
	// PolicyDigest is set if a run would load the policy, as it does one with conflicts.
	PolicyDigest string    `json:"policyDigest,omitempty"`
	Errors       []problem `json:"errors"`
	Warnings     []problem `json:"warnings"`
}

// problem is an error or a warning. One in the settings has no file, and one with a whole file no line.
type problem struct {
	Code    report.NoticeCode `json:"code"`
	File    string            `json:"file,omitempty"`
	Line    int               `json:"line,omitempty"`
	Message string            `json:"message"`
}

func problemAt(code report.NoticeCode, err *policy.Error) problem {
	return problem{Code: code, File: err.File, Line: err.Line, Message: err.Cause.Error()}
}

func (p problem) String() string {
	if p.File == "" {
		return p.Message
	}
	return (&policy.Error{File: p.File, Line: p.Line, Cause: errors.New(p.Message)}).Error()
}

func validate(_ context.Context, inv *invocation) int {
	result := validation{Kind: "nodemend.validation", Errors: []problem{}, Warnings: []problem{}}
	if inv.badInput != nil {
		result.addErrors(check.BadInput(inv.badInput))
	}
	var policies *policy.Set
	result.addErrors(parallel.Catch(func() (err error) {
		policies, err = inv.policyToValidate()
		return err
	}))
	possible, conflicts := policies.Conflicts()
	result.addErrors(conflicts)
	slices.SortStableFunc(result.Errors, func(a, b problem) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	for _, warning := range slices.Concat(inv.input.Warnings, policies.Warnings()) {
		result.Warnings = append(result.Warnings, problem{Code: warning.Code, Message: warning.Message})
	}
	for _, conflict := range possible {
		result.Warnings = append(result.Warnings, problemAt(report.NoticeDoubtfulPolicy, conflict))
	}
	result.Valid = len(result.Errors) == 0
	result.PolicyDigest = policies.Digest()

	if err := inv.printValidation(result, policies); err != nil {
		return inv.printError(err)
	}
	if result.Valid {
		return ExitOK
	}
	return exitCodeOfErrors([]report.Notice{{Code: result.Errors[0].Code}})
}

func (inv *invocation) policyToValidate() (*policy.Set, error) {
	// After a mistyped flag, the operand may be its value, and so a secret that must not be quoted.
	if _, serious := separateIgnorable(inv.badInput); len(serious) > 0 && len(inv.operands) > 0 && !exists(inv.operands[0]) {
		return nil, nil
	}
	switch {
	case len(inv.operands) == 0:
		return inv.loadPolicy()
	case inv.operands[0] == "":
		return nil, check.BadInput(errors.New("validate: the file name is empty"))
	case config.HoldsURL(inv.operands[0]):
		return nil, check.BadInput(errors.New("validate: there is no such file; its name is not shown, since it may be a secret"))
	default:
		return policy.Load(inv.operands[0])
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (v *validation) addErrors(err error) {
	for _, one := range engine.SplitErrors(err) {
		if located, ok := errors.AsType[*policy.Error](one); ok {
			v.Errors = append(v.Errors, problemAt(report.NoticeBadPolicy, located))
			continue
		}
		for _, other := range engine.Notices(one) {
			v.Errors = append(v.Errors, problem{Code: other.Code, Message: other.Message})
		}
	}
}

func (inv *invocation) printValidation(result validation, policies *policy.Set) error {
	if inv.outputForPeople() == config.OutputJSON {
		return json.NewEncoder(inv.stdout).Encode(result)
	}
	for _, warning := range result.Warnings {
		inv.log.Warn(warning.String(), "code", warning.Code)
	}
	for _, failure := range result.Errors {
		_, _ = fmt.Fprintln(inv.stderr, "nodemend:", failure)
	}
	if !result.Valid {
		return nil
	}
	text := "The settings are valid.\nPolicy:  " + describePolicies(policies)
	if policies != nil {
		text += "\npolicyDigest: " + result.PolicyDigest
	}
	return inv.say("%s", text)
}
