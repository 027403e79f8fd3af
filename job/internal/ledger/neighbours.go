package ledger

// These let a section keep to a share of each shard, without decoding its records.

// Shards is the number of shards.
const Shards = shardCount

// ShardOf returns the number of the shard that holds the records of that name.
func ShardOf(name string) int { return shardIndex(name) }

// BytesIn returns what the section takes of a shard.
func (t Table[T]) BytesIn(shard int) int {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	return t.ledger.shards[shard].sections[t.section].bytes()
}

// SizesIn returns the bytes of each of the section's records in a shard.
func (t Table[T]) SizesIn(shard int) map[string]int {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	sizes := map[string]int{}
	for _, record := range t.ledger.shards[shard].sections[t.section] {
		sizes[record.name] = sizeOf(record.name, record.text)
	}
	return sizes
}

// KnownElsewhere reports whether another section has a record of that name.
func (t Table[T]) KnownElsewhere(name string) bool {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	for section, all := range t.ledger.shardOf(name).sections {
		if section != t.section && all.find(name) != "" {
			return true
		}
	}
	return false
}
