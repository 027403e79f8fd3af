package policy

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

func TestNamesAreJudgedAsKubernetesDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	parts := []string{"a", "z9", "0", "A", "-", "_", ".", "/", "é", " ", "\n", strings.Repeat("a", 62), strings.Repeat("a", 251)}
	for range 20_000 {
		var text string
		for range random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		if !slices.Equal(labelKeyProblems(text), content.IsLabelKey(text)) ||
			!slices.Equal(labelValueProblems(text), content.IsLabelValue(text)) ||
			isNodeName(text) != (len(content.IsDNS1123Subdomain(text)) == 0) {
			t.Fatalf("%q is judged otherwise", text)
		}
	}
}
