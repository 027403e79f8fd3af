package document

import "hash/maphash"

var textSeed = maphash.MakeSeed()

// sharedTexts remembers recent scalars, so that a key or value that many rules repeat is kept once.
type sharedTexts [1024]string

func (s *sharedTexts) share(text string) string {
	recent := &s[maphash.String(textSeed, text)%uint64(len(s))]
	if *recent != text {
		*recent = text
	}
	return *recent
}
