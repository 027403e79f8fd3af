package cluster

// interner keeps one copy of the strings that thousands of objects repeat.
type interner map[string]string

func (in interner) of(text string) string {
	if shared, known := in[text]; known {
		return shared
	}
	in[text] = text
	return text
}

func (in interner) share(entries map[string]string) {
	for key, value := range entries {
		entries[in.of(key)] = in.of(value)
	}
}
