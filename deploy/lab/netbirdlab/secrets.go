package netbirdlab

import "fmt"

// secret is one field of one login.
type secret struct {
	login document
	field string
	// name pairs a sent secret with a stored one. Headers of the same name cannot be told apart.
	name string
}

func secretsOf(service document) (found []secret) {
	auth := object(service["auth"])
	for _, field := range []string{"password", "pin"} {
		if login := object(auth[field+"_auth"]); login != nil {
			found = append(found, secret{login, field, field})
		}
	}
	for _, login := range objects(auth["header_auths"]) {
		found = append(found, secret{login, "value", fmt.Sprint("header ", login["header"])})
	}
	return found
}

func withoutSecrets(stored document) document {
	shown := mustDecode[document](mustEncode(stored))
	for _, each := range secretsOf(shown) {
		each.login[each.field] = ""
	}
	return shown
}

// keepSecrets restores the secret of each enabled login that was sent without one.
func keepSecrets(sent, old document) {
	stored := map[string]any{}
	for _, each := range secretsOf(old) {
		stored[each.name] = each.login[each.field]
	}
	for _, each := range secretsOf(sent) {
		if value, _ := each.login[each.field].(string); value == "" && each.login["enabled"] == true && stored[each.name] != nil {
			each.login[each.field] = stored[each.name]
		}
	}
}
