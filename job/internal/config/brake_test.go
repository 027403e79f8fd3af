package config

import "testing"

func TestBrakeLimit(t *testing.T) {
	for _, c := range []struct {
		text         string
		nodes, limit int
		on           bool
	}{
		{"auto", 4, 3, true}, {"auto", 54, 10, true}, {"AUTO", 5000, 25, true},
		{"7", 100, 7, true}, {"0", 100, 0, true}, {"10%", 59, 5, true}, {"10%", 9, 0, true}, {"off", 100, 0, false},
	} {
		var brake Brake
		err := brake.Set(c.text)
		if limit, on := brake.Limit(c.nodes); err != nil || limit != c.limit || on != c.on {
			t.Errorf("%s of %d nodes: %d, %v, %v", c.text, c.nodes, limit, on, err)
		}
	}
	for _, text := range []string{"-1", "101%", "on", "1.5"} {
		if new(Brake).Set(text) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
